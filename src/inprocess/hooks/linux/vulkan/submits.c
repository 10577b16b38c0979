// Puts brackets around the command buffers that a program submits.
#include "hooks/linux/vulkan/queues.h"

// The work on one call.
struct submission {
    struct queue *queue;
    uint64_t time_ns, first_step, zones;
    VkCommandBufferSubmitInfo *out; // where the next buffer goes
};

// Queries that follow each other, as their places in the ring do.
struct run {
    VkQueryPool pool;
    uint32_t query, place, count;
};

struct filling {
    struct submission *submission;
    const struct bracket *bracket;
    bool is_timed; // or else its queries are only reset
    bool times_inner_zones;
    struct run run;    // that is yet to be copied
    struct step reset; // lies in the chunk that was reset last
};

static void copy_run(struct filling *filling) {
    const struct queue *queue = filling->submission->queue;
    struct run run = filling->run;
    if (run.count)
        queue->device->next.CmdCopyQueryPoolResults(
            filling->bracket->after, run.pool, run.query, run.count, queue->stamps,
            run.place * sizeof(uint64_t), sizeof(uint64_t),
            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

static void add_step(struct filling *filling, struct step step) {
    struct submission *submission = filling->submission;
    struct queue *queue = submission->queue;
    submission->zones += !step.is_end;
    if (!(step.kind == WIRE_GPU_SUBMIT ? filling->is_timed : filling->times_inner_zones))
        return;
    uint32_t place = timeline_add(
        &queue->timeline, (struct queued_step){step, queue->submissions, submission->time_ns});
    struct run *run = &filling->run;
    if (step.time != STEP_STAMPED)
        return;
    if (step.pool != run->pool || step.query != run->query + run->count ||
        place != run->place + run->count) {
        copy_run(filling);
        *run = (struct run){step.pool, step.query, place, 0};
    }
    run->count++;
}

static void add_steps_of(struct filling *filling, const struct commands *commands) {
    for (uint32_t i = 0; commands && i < commands->step_count; i++) {
        struct step step = commands->steps[i];
        if (step.time == STEP_STAMPED &&
            (step.pool != filling->reset.pool ||
             step.query / CHUNK_QUERIES != filling->reset.query / CHUNK_QUERIES)) {
            filling->submission->queue->device->next.CmdResetQueryPool(
                filling->bracket->before, step.pool, step.query - step.query % CHUNK_QUERIES,
                CHUNK_QUERIES);
            filling->reset = step;
        }
        add_step(filling, step);
    }
}

// Each timestamp waits for all earlier commands, so that the zones of a queue do not overlap.
static bool fill_bracket(struct filling *filling, const VkCommandBufferSubmitInfo *buffers,
                         uint32_t count) {
    static const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                   .flags =
                                                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    static const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                            VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    static uint32_t site;
    const struct queue *queue = filling->submission->queue;
    const struct bracket *bracket = filling->bracket;
    const __typeof__(queue->device->next) *next = &queue->device->next;
    if (next->BeginCommandBuffer(bracket->before, &begin) != VK_SUCCESS ||
        next->BeginCommandBuffer(bracket->after, &begin) != VK_SUCCESS)
        return false;
    struct step own = {queue->queries, bracket->first_query, .kind = WIRE_GPU_SUBMIT,
                       .site = site_of_object(VK_OBJECT_TYPE_COMMAND_BUFFER,
                                              (uint64_t)buffers->commandBuffer,
                                              site_named_once(&site, "submit"))};
    next->CmdResetQueryPool(bracket->before, own.pool, own.query, 2);
    next->CmdWriteTimestamp(bracket->after, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, own.pool,
                            own.query + 1);
    add_step(filling, own);
    for (uint32_t i = 0; i < count; i++)
        add_steps_of(filling, commands_of(buffers[i].commandBuffer));
    add_step(filling,
             (struct step){own.pool, own.query + 1, .kind = WIRE_GPU_SUBMIT, .is_end = true});
    copy_run(filling);
    next->CmdWriteTimestamp(bracket->before, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, own.pool,
                            own.query);
    next->CmdPipelineBarrier(bracket->after, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    return next->EndCommandBuffer(bracket->before) == VK_SUCCESS &&
           next->EndCommandBuffer(bracket->after) == VK_SUCCESS;
}

static VkCommandBufferSubmitInfo info_of(VkCommandBuffer buffer) {
    return (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                       .commandBuffer = buffer};
}

static void add_group(struct submission *submission, const VkCommandBufferSubmitInfo *buffers,
                      uint32_t count, uint64_t steps) {
    struct timeline *timeline = &submission->queue->timeline;
    struct filling filling = {submission, queue_add_bracket(submission->queue),
                              .is_timed = timeline_has_room(timeline, 2),
                              .times_inner_zones = timeline_has_room(timeline, steps + 2)};
    if (!filling.times_inner_zones)
        hook_note(
            "a Vulkan queue had over 65,000 GPU zones under way, so some submits are timed only as a whole");
    uint64_t added = timeline->added;
    bool is_filled = filling.bracket && fill_bracket(&filling, buffers, count);
    if (is_filled) {
        *submission->out++ = info_of(filling.bracket->before);
    } else {
        timeline->added = added;
        submission->zones += !filling.bracket;
    }
    submission->out = mempcpy(submission->out, buffers, count * sizeof *buffers);
    if (is_filled)
        *submission->out++ = info_of(filling.bracket->after);
}

// A buffer that comes twice needs its queries copied and reset in between. Protected ones, of which
// nothing is kept, cannot be timed.
static void add_batch(struct submission *submission, const VkCommandBufferSubmitInfo *buffers,
                      uint32_t count, bool may_split) {
    static uint64_t groups;
    if (count && !commands_of(buffers->commandBuffer)) {
        submission->out = mempcpy(submission->out, buffers, count * sizeof *buffers);
        submission->zones++;
        return;
    }
    for (uint32_t first = 0, end; first < count; first = end) {
        uint64_t group = __atomic_add_fetch(&groups, 1, __ATOMIC_RELAXED), steps = 0;
        for (end = first; end < count; end++) {
            struct commands *commands = commands_of(buffers[end].commandBuffer);
            if (commands &&
                __atomic_exchange_n(&commands->last_group, group, __ATOMIC_RELAXED) == group &&
                commands->step_count && may_split)
                break;
            steps += commands ? commands->step_count : 0;
        }
        add_group(submission, buffers + first, end - first, steps);
    }
}

// Has no queue if nothing is to be timed. `buffer_bytes` is the room for each of the program's.
static struct submission begin_submission(VkQueue handle, size_t batch_bytes, size_t buffer_count,
                                          size_t buffer_bytes) {
    struct queue *queue = buffer_count ? queue_take(handle) : NULL;
    if (queue && object_reserve(&queue->batches, batch_bytes) &&
        object_reserve(&queue->buffers, buffer_count * buffer_bytes)) {
        timeline_collect(&queue->timeline);
        weft_hook_record(
            &(struct event){.kind = WIRE_GPU_SUBMIT_CALL,
                            .values = {queue->timeline.context, ++queue->submissions}});
        return (struct submission){queue, timeline_now_ns(), queue->timeline.added, 0,
                                   queue->buffers};
    }
    if (queue)
        lock_give(&queue->lock);
    return (struct submission){0};
}

// One that fails runs nothing.
static VkResult end_submission(const struct submission *submission, VkResult result) {
    struct queue *queue = submission->queue;
    __atomic_fetch_add(&calls.services.shared->gpu_zones,
                       result == VK_SUCCESS ? submission->zones : 0, __ATOMIC_RELAXED);
    if (result == VK_SUCCESS)
        queue_fence_brackets(queue);
    else
        queue->timeline.added = submission->first_step;
    lock_give(&queue->lock);
    return result == VK_SUCCESS ? result : queues_collect(queue->device, result);
}

enum { MOST_GROWTH = 3 }; // each buffer may get a bracket

VkResult wrapped_QueueSubmit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *given,
                              VkFence fence) {
    size_t buffer_count = 0;
    for (uint32_t i = 0; i < count; i++)
        buffer_count += given[i].commandBufferInfoCount;
    struct submission submission = begin_submission(handle, count * sizeof *given, buffer_count,
                                                    MOST_GROWTH * sizeof *submission.out);
    if (!submission.queue)
        return device_of(handle)->next.QueueSubmit2(handle, count, given, fence);
    VkSubmitInfo2 *batches = submission.queue->batches;
    for (uint32_t i = 0; i < count; i++) {
        batches[i] = given[i];
        batches[i].pCommandBufferInfos = submission.out;
        add_batch(&submission, given[i].pCommandBufferInfos, given[i].commandBufferInfoCount, true);
        batches[i].commandBufferInfoCount =
            (uint32_t)(submission.out - batches[i].pCommandBufferInfos);
    }
    return end_submission(
        &submission, submission.queue->device->next.QueueSubmit2(handle, count, batches, fence));
}

// Writes one batch, or three if a structure in its chain counts its buffers. `room` has space for
// the program's buffers in the newer form.
static VkSubmitInfo *convert_batch(struct submission *submission, const VkSubmitInfo *given,
                                   VkCommandBufferSubmitInfo *room, VkCommandBuffer **handles,
                                   VkSubmitInfo *out) {
    bool is_counted = find_in_chain(given->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    for (uint32_t i = 0; i < given->commandBufferCount; i++)
        room[i] = info_of(given->pCommandBuffers[i]);
    const VkCommandBufferSubmitInfo *first = submission->out;
    add_batch(submission, room, given->commandBufferCount, !is_counted);
    VkSubmitInfo batch = *given;
    batch.pCommandBuffers = *handles;
    batch.commandBufferCount = (uint32_t)(submission->out - first);
    while (first < submission->out)
        *(*handles)++ = first++->commandBuffer;
    if (is_counted && batch.commandBufferCount > given->commandBufferCount) {
        *out++ = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                .pCommandBuffers = batch.pCommandBuffers};
        *out++ = *given;
        batch = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                               .pCommandBuffers = *handles - 1};
    }
    *out++ = batch;
    return out;
}

VkResult wrapped_QueueSubmit(VkQueue handle, uint32_t count, const VkSubmitInfo *given,
                             VkFence fence) {
    size_t buffer_count = 0;
    for (uint32_t i = 0; i < count; i++)
        buffer_count += given[i].commandBufferCount;
    struct submission submission = begin_submission(
        handle, (size_t)MOST_GROWTH * count * sizeof *given, buffer_count,
        (MOST_GROWTH + 1) * sizeof *submission.out + MOST_GROWTH * sizeof(VkCommandBuffer));
    if (!submission.queue)
        return device_of(handle)->next.QueueSubmit(handle, count, given, fence);
    VkCommandBufferSubmitInfo *room = submission.out + MOST_GROWTH * buffer_count;
    VkCommandBuffer *handles = (void *)(room + buffer_count);
    VkSubmitInfo *batches = submission.queue->batches, *end = batches;
    for (uint32_t i = 0; i < count; i++)
        end = convert_batch(&submission, &given[i], room, &handles, end);
    return end_submission(&submission, submission.queue->device->next.QueueSubmit(
                                           handle, (uint32_t)(end - batches), batches, fence));
}

// It reaches from the start of the next submission to the end of the last.
static void add_label_step(VkQueue handle, struct step step) {
    struct queue *queue = queue_take(handle);
    if (!queue)
        return;
    __atomic_fetch_add(&calls.services.shared->gpu_zones, !step.is_end, __ATOMIC_RELAXED);
    if (timeline_has_room(&queue->timeline, 1))
        timeline_add(&queue->timeline, (struct queued_step){.step = step});
    timeline_collect(&queue->timeline);
    lock_give(&queue->lock);
}

void wrapped_QueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    add_label_step(handle, (struct step){.site = weft_hook_site(
                                             &(struct weft_site){.name = label->pLabelName}),
                                         .kind = STEP_OF_QUEUE_LABEL,
                                         .time = STEP_AS_NEXT});
    device_of(handle)->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

void wrapped_QueueEndDebugUtilsLabelEXT(VkQueue handle) {
    add_label_step(
        handle, (struct step){.kind = STEP_OF_QUEUE_LABEL, .time = STEP_AS_BEFORE, .is_end = true});
    device_of(handle)->next.QueueEndDebugUtilsLabelEXT(handle);
}
