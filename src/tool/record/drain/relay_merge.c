// Applies the queues of all threads in the order of time.
#include "record/drain/relay_queue.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/decoder.h"
#include "record/drain/nesting.h"
#include "record/drain/spans.h"

struct relay_process {
    struct fibers fibers;
    struct spans spans;
    size_t queue_count;
    bool had_ended; // at the last flush, so that all its threads have been seen by now
};

static struct relay_process *process_of(struct stream_context *context, struct relay_queue *queue) {
    if (queue->process)
        return queue->process;
    uint32_t id = queue->runner.task.process;
    struct relay_process *process = map_get_pointer(&context->relay.processes, id);
    if (!process) {
        process = memory_zeroed(1, sizeof *process);
        process->fibers.context = process->spans.context = context;
        process->spans.may_predate =
            queue->runner.image.flags & (WIRE_IMAGE_FORKED | WIRE_IMAGE_ATTACHED);
        map_put(&context->relay.processes, id, (uintptr_t)process);
    }
    process->queue_count++;
    return queue->process = process;
}

// Sites of one name get one number. 0 if there is no such site.
static uint32_t name_number(struct stream_context *context, uint32_t wire_id) {
    struct relay *relay = &context->relay;
    uint32_t number = (uint32_t)map_get(&relay->name_numbers, wire_id);
    union site_copy copy;
    struct trace_site site;
    if (!number && site_table_read(&context->sites, wire_id, &copy, &site)) {
        number = interner_add(&relay->names, site.name, strlen(site.name));
        map_put(&relay->name_numbers, wire_id, number);
    }
    return number;
}

static void take_fiber_step(struct fibers *fibers, struct fiber_runner *runner,
                            const struct record *record, int64_t time_ns) {
    struct stream_context *context = fibers->context;
    if (record->values[0] == WIRE_FIBER_LEAVE) {
        fibers_leave(fibers, runner, time_ns);
    } else if (record->values[0] == WIRE_FIBER_END) {
        fibers_end(fibers, record->wide_value, time_ns);
    } else {
        uint32_t number = *record->text ? 0 : name_number(context, record->wire_id);
        fibers_enter(fibers, runner, record,
                     number ? interner_text(&context->relay.names, number) : record->text, time_ns);
    }
}

static void add_flow_step(struct stream_context *context, const struct fiber_runner *runner,
                          const struct record *record, int64_t time_ns) {
    struct stream *fiber = fiber_runner_stream(runner);
    if (fiber) { // its zones must end later, as a thread's do
        time_ns = max_i64(time_ns, fiber->time_ns);
        fiber->time_ns = time_ns + 1;
    }
    struct trace_flow_step row = {time_ns,
                                  runner->task.thread,
                                  site_table_id(&context->sites, record->wire_id),
                                  record->wide_value,
                                  records_step(record),
                                  fiber ? fiber->task.thread : 0};
    trace_writer_add(context->writer, TRACE_FLOW_STEPS, &row);
}

static void apply(struct stream_context *context, struct relay_queue *queue,
                  const struct relayed *entry) {
    // The zones of a fiber get their times only now, and the clock may have been corrected since.
    int64_t time_ns = queue->runner.depth || entry->kind == WIRE_FIBER
                          ? max_i64(clock_ns_at(context->clock, entry->ticks), 0)
                          : entry->time_ns;
    struct relay_process *process = process_of(context, queue);
    struct fiber_runner *runner = &queue->runner;
    struct record record = {.kind = entry->kind,
                            .wire_id = entry->wire_id,
                            .values = entry->values,
                            .wide_value = entry->wide_value,
                            .text = entry->text ? entry->text : "",
                            .stack = entry->stack};
    if (entry->kind == WIRE_FIBER)
        take_fiber_step(&process->fibers, runner, &record, time_ns);
    else if (entry->kind == WIRE_SPAN)
        spans_take(&process->spans, &record, name_number(context, entry->wire_id),
                   runner->task.thread, time_ns);
    else if (entry->kind == WIRE_FLOW)
        add_flow_step(context, runner, &record, time_ns);
    else if (entry->kind == RELAYED_THREAD_END)
        fibers_leave_all(&process->fibers, runner, (int64_t)entry->values[0]);
    else if (entry->kind == RELAYED_GAP && entry->values[0])
        fibers_leave_all(&process->fibers, runner, time_ns);
    else if (entry->kind == RELAYED_GAP)
        nesting_abandon_all(fibers_stream_at(&process->fibers, runner, entry->ticks));
    else if (entry->kind != RELAYED_ZONES)
        records_apply_to_zones(fibers_stream_at(&process->fibers, runner, entry->ticks), &record);
}

static void take_next(struct stream_context *context, struct relay_queue *queue,
                      uint64_t latest_ticks) {
    struct relayed *entry = &queue->entries.items[queue->entries_taken++];
    apply(context, queue, entry);
    free(entry->text);
    if (!entry->words)
        return;
    struct stream *fiber = fibers_stream_at(&queue->process->fibers, &queue->runner, entry->ticks);
    fiber->latest_ticks = max_u64(latest_ticks, entry->ticks);
    decoder_replay(fiber, queue->words.items + queue->words_taken, entry->words);
    queue->words_taken += entry->words;
    fibers_count_buffer(&queue->process->fibers, &queue->runner);
}

// True if any entries are left.
static bool tidy_queues(struct relay *relay) {
    bool has_entries = false;
    size_t kept = 0;
    ARRAY_EACH (entry, &relay->queues) {
        struct relay_queue *queue = *entry;
        bool was_idle = !queue->entries_taken;
        ARRAY_REMOVE_FIRST(&queue->entries, queue->entries_taken);
        ARRAY_REMOVE_FIRST(&queue->words, queue->words_taken);
        queue->entries_taken = queue->words_taken = 0;
        has_entries |= queue->entries.count != 0;
        if (!queue->entries.count && (was_idle || queue->is_closed)) {
            ARRAY_FREE(&queue->entries);
            ARRAY_FREE(&queue->words);
        }
        if (queue->is_closed && !queue->entries.count) {
            queue->process->queue_count--;
            free(queue);
        } else {
            relay->queues.items[kept++] = queue;
        }
    }
    relay->queues.count = kept;
    return has_entries;
}

static uint64_t next_ticks(const struct relay_queue *queue) {
    return queue->entries_taken < queue->entries.count
               ? queue->entries.items[queue->entries_taken].ticks
               : UINT64_MAX;
}

static int compare_queues(const void *first, const void *second) {
    return COMPARE(next_ticks(*(struct relay_queue *const *)first),
                   next_ticks(*(struct relay_queue *const *)second));
}

bool relay_merge(struct stream_context *context, uint64_t ticks) {
    struct relay *relay = &context->relay;
    uint64_t latest_ticks = clock_ticks(context->clock) + context->shared->settings.ticks_per_ms;
    struct relay_queue **queues = relay->queues.items;
    ARRAY_SORT(&relay->queues, compare_queues);
    // Few threads run at a time, so the one that was served finds its new place near the front.
    for (size_t first = 0; first < relay->queues.count && next_ticks(queues[first]) < ticks;) {
        struct relay_queue *queue = queues[first];
        take_next(context, queue, latest_ticks);
        uint64_t next = next_ticks(queue);
        size_t place = first;
        for (; next < ticks && place + 1 < relay->queues.count &&
               next_ticks(queues[place + 1]) < next;
             place++)
            queues[place] = queues[place + 1];
        queues[place] = queue;
        first += next >= ticks;
    }
    return tidy_queues(relay);
}

static void close_process(struct stream_context *context, uint32_t id) {
    struct relay_process *process = (void *)(uintptr_t)map_remove(&context->relay.processes, id);
    int64_t end_ns = images_end_ns(context->tasks, id, clock_now_ns(context->clock));
    fibers_close(&process->fibers, end_ns);
    spans_close(&process->spans, end_ns);
    free(process);
}

static void flush_or_close(struct stream_context *context, bool closes_all) {
    ARRAY(uint32_t) over = {0};
    MAP_EACH (entry, &context->relay.processes) {
        struct relay_process *process = (void *)(uintptr_t)entry->value;
        fibers_flush(&process->fibers);
        spans_flush(&process->spans);
        if (closes_all || (process->had_ended && !process->queue_count))
            ARRAY_PUSH(&over, (uint32_t)entry->key);
        process->had_ended = images_has_ended(context->tasks, (uint32_t)entry->key);
    }
    ARRAY_EACH (id, &over)
        close_process(context, *id);
    ARRAY_FREE(&over);
    context->relay.buffered_bytes = 0;
}

void relay_flush(struct stream_context *context) {
    flush_or_close(context, false);
}

void relay_write_open(const struct relay *relay, struct trace_writer *writer, int64_t end_ns) {
    MAP_EACH (entry, &relay->processes) {
        const struct relay_process *process = (void *)(uintptr_t)entry->value;
        fibers_write_open(&process->fibers, writer, end_ns);
        spans_write_open(&process->spans, writer, end_ns);
    }
}

void relay_finish(struct stream_context *context) {
    struct relay *relay = &context->relay;
    relay_merge(context, UINT64_MAX);
    flush_or_close(context, true);
    ARRAY_FREE(&relay->queues);
    map_free(&relay->processes);
    map_free(&relay->name_numbers);
    interner_free(&relay->names);
}
