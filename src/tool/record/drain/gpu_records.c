#include "record/drain/gpu_records.h"

#include "record/drain/call_records.h"

_Static_assert((int)WIRE_GPU_FRAME == TRACE_GPU_FRAME && (int)WIRE_GPU_MARKED == TRACE_GPU_MARKED &&
                   (int)WIRE_GPU_DISPATCH == TRACE_GPU_DISPATCH,
               "the kinds are passed on as they are");

enum { KEPT_SUBMISSIONS = 1 << 16 };

struct submission {
    uint32_t serial, thread;
    int64_t time_ns;
};

struct gpu_context {
    struct gpu_clock clock;
    uint32_t device;
    ARRAY(struct submission) submissions; // a ring
};

struct unlinked_zone {
    struct trace_gpu_zone row;
    uint32_t submission;
    int64_t read_ns;
};

static uint32_t id_of(struct stream *stream, uint32_t number) {
    struct gpu_contexts *contexts = &stream->context->gpu;
    uint64_t key = map_pair_key(stream->task.process, number);
    if (!map_get(&contexts->ids, key)) {
        ARRAY_PUSH(&contexts->all, (struct gpu_context){0});
        map_put(&contexts->ids, key, contexts->all.count);
    }
    return (uint32_t)map_get(&contexts->ids, key);
}

static struct gpu_context *context_of(struct stream *stream, uint32_t number) {
    uint32_t id = id_of(stream, number);
    return &stream->context->gpu.all.items[id - 1];
}

static void take_clock(struct stream *stream, const struct record *record) {
    union wire_gpu_clock about = {.word = record->values[0]};
    struct gpu_context *context = context_of(stream, about.context);
    context->device = site_table_id(&stream->context->sites, about.site);
    // Another thread's reading may be a later one.
    if (context->clock.is_set && stream->time_ns < context->clock.read_ns &&
        about.context & WIRE_VULKAN_CONTEXT)
        return;
    context->clock.is_set &= !about.was_disjoint;
    gpu_clock_take_reading(&context->clock, stream->time_ns, record->values[1],
                           (unsigned)max_u64(1, min_u64(about.bits, WIRE_MOST_GPU_CLOCK_BITS)));
}

static void take_submission(struct stream *stream, const struct record *record) {
    struct gpu_context *context = context_of(stream, (uint32_t)record->values[0]);
    uint32_t serial = (uint32_t)record->values[1];
    bool is_in_call =
        record->values[0] & WIRE_VULKAN_CONTEXT && stream->calls && stream->calls->open.count;
    const struct open_call *call = is_in_call ? ARRAY_LAST(&stream->calls->open) : NULL;
    union site_copy copy;
    struct trace_site site;
    if (call && !(site_table_read(&stream->context->sites, call->about.site, &copy, &site) &&
                  strstr(site.name, "vkQueueSubmit")))
        call = NULL;
    ARRAY_EXTEND(&context->submissions, serial % KEPT_SUBMISSIONS + 1);
    context->submissions.items[serial % KEPT_SUBMISSIONS] =
        (struct submission){serial, stream->task.thread, call ? call->start_ns : stream->time_ns};
}

static bool link_zone(const struct gpu_contexts *contexts, struct trace_gpu_zone *row,
                      uint32_t serial) {
    const struct gpu_context *context = &contexts->all.items[row->context - 1];
    size_t index = serial % KEPT_SUBMISSIONS;
    if (!serial || index >= context->submissions.count ||
        context->submissions.items[index].serial != serial)
        return !serial;
    row->has_submit = true;
    row->thread = context->submissions.items[index].thread;
    row->queued_ns = row->time_ns - context->submissions.items[index].time_ns;
    return true;
}

// What is left out here is counted at the end, with all other zones whose times never came.
static void take_zone(struct stream *stream, const struct record *record) {
    struct gpu_contexts *contexts = &stream->context->gpu;
    union wire_gpu_zone about = {.word = record->values[0]};
    const struct gpu_context *context = context_of(stream, about.context);
    uint32_t site = site_table_id(&stream->context->sites, about.site);
    if (!context->clock.bits || !site || about.kind >= TRACE_GPU_KINDS)
        return;
    // It was over when it was read.
    int64_t dur_ns = min_i64((int64_t)record->values[2], stream->time_ns);
    int64_t start_ns = gpu_clock_time(&context->clock, record->values[1], stream->time_ns);
    if (context->clock.leapt_ns && start_ns < context->clock.leapt_ns &&
        !(about.context & WIRE_VULKAN_CONTEXT))
        return; // the leap may lie within it
    struct unlinked_zone zone = {
        {.time_ns = max_i64(min_i64(start_ns, stream->time_ns - dur_ns), 0),
         .thread = stream->task.thread,
         .context = id_of(stream, about.context),
         .site = site,
         .kind = about.kind,
         .depth = about.depth,
         .dur_ns = dur_ns,
         .api = about.context & WIRE_VULKAN_CONTEXT ? TRACE_GPU_VULKAN : TRACE_GPU_OPENGL,
         .device = context->device},
        (uint32_t)record->values[3],
        stream->time_ns};
    if (!contexts->unlinked.count && link_zone(contexts, &zone.row, zone.submission))
        trace_writer_add(stream->context->writer, TRACE_GPU_ZONES, &zone.row);
    else
        ARRAY_PUSH(&contexts->unlinked, zone);
}

void gpu_records_take(struct stream *stream, const struct record *record) {
    pthread_mutex_lock(&stream->context->gpu.lock);
    if (record->kind == WIRE_GPU_CLOCK)
        take_clock(stream, record);
    else if (record->kind == WIRE_GPU_SUBMIT_CALL)
        take_submission(stream, record);
    else
        take_zone(stream, record);
    pthread_mutex_unlock(&stream->context->gpu.lock);
}

void gpu_contexts_sweep(struct gpu_contexts *contexts, struct trace_writer *writer,
                        int64_t time_ns) {
    size_t count = 0;
    ARRAY_EACH (zone, &contexts->unlinked) {
        if (!link_zone(contexts, &zone->row, zone->submission) && zone->read_ns > time_ns)
            break;
        trace_writer_add(writer, TRACE_GPU_ZONES, &zone->row);
        count++;
    }
    ARRAY_REMOVE_FIRST(&contexts->unlinked, count);
}

void gpu_contexts_free(struct gpu_contexts *contexts) {
    ARRAY_EACH (context, &contexts->all)
        ARRAY_FREE(&context->submissions);
    map_free(&contexts->ids);
    ARRAY_FREE(&contexts->all);
    ARRAY_FREE(&contexts->unlinked);
}
