#include "record/drain/gpu_records.h"

#include "record/drain/records.h"

_Static_assert((int)WIRE_GPU_FRAME == TRACE_GPU_FRAME && (int)WIRE_GPU_GROUP == TRACE_GPU_GROUP &&
                   (int)WIRE_GPU_DRAW == TRACE_GPU_DRAW && (int)WIRE_GPU_MARKED == TRACE_GPU_MARKED,
               "the kinds are passed on as they are");

static void take_clock(struct stream *stream, const struct record *record) {
    struct gpu_contexts *contexts = &stream->context->gpu;
    union wire_gpu_clock about = {.word = record->values[0]};
    uint64_t key = map_pair_key(stream->task.process, about.context);
    if (!map_get(&contexts->ids, key)) {
        ARRAY_PUSH(&contexts->clocks, (struct gpu_clock){0});
        map_put(&contexts->ids, key, contexts->clocks.count);
    }
    struct gpu_clock *clock = &contexts->clocks.items[map_get(&contexts->ids, key) - 1];
    clock->is_set &= !about.was_disjoint;
    gpu_clock_take_reading(clock, stream->time_ns, record->values[1],
                           (unsigned)max_u64(1, min_u64(about.bits, WIRE_MOST_GPU_CLOCK_BITS)));
}

// What is left out here is counted at the end, with all other zones whose times never came.
static void take_zone(struct stream *stream, const struct record *record) {
    struct gpu_contexts *contexts = &stream->context->gpu;
    union wire_gpu_zone about = {.word = record->values[0]};
    uint32_t context =
        (uint32_t)map_get(&contexts->ids, map_pair_key(stream->task.process, about.context));
    uint32_t site = site_table_id(&stream->context->sites, about.site);
    if (!context || !site)
        return;
    // It was over when it was read.
    int64_t dur_ns = min_i64((int64_t)record->values[2], stream->time_ns);
    const struct gpu_clock *clock = &contexts->clocks.items[context - 1];
    int64_t start_ns = gpu_clock_time(clock, record->values[1], stream->time_ns);
    if (clock->leapt_ns && start_ns < clock->leapt_ns)
        return; // the leap may lie within it
    struct trace_gpu_zone row = {.time_ns = max_i64(min_i64(start_ns, stream->time_ns - dur_ns), 0),
                                 .thread = stream->task.thread,
                                 .context = context,
                                 .site = site,
                                 .kind = about.kind,
                                 .depth = about.depth,
                                 .dur_ns = dur_ns};
    trace_writer_add(stream->context->writer, TRACE_GPU_ZONES, &row);
}

void gpu_records_take(struct stream *stream, const struct record *record) {
    pthread_mutex_lock(&stream->context->gpu.lock);
    if (record->kind == WIRE_GPU_CLOCK)
        take_clock(stream, record);
    else
        take_zone(stream, record);
    pthread_mutex_unlock(&stream->context->gpu.lock);
}

void gpu_contexts_free(struct gpu_contexts *contexts) {
    map_free(&contexts->ids);
    ARRAY_FREE(&contexts->clocks);
}
