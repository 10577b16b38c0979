#include "analysis/calls/gl_frames.h"

#include "analysis/calls/gl_work.h"
#include "analysis/sums.h"
#include "base/numbers.h"
#include "patterns/glob.h"

static int compare_frames(const void *left, const void *right) {
    const struct gl_frame *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->number, b->number);
}

static void add_series(struct gl_frames *frames, const struct frame_series *series,
                       int64_t start_ns) {
    for (size_t i = 0; i < series->marks.count; i++) {
        int64_t end_ns = series->marks.items[i].time_ns;
        start_ns = min_i64(start_ns, end_ns);
        ARRAY_PUSH(frames, (struct gl_frame){.process = series->process,
                                             .thread = series->marks.items[i].thread,
                                             .api = *series->name == 'V' ? TRACE_GPU_VULKAN
                                                                         : TRACE_GPU_OPENGL,
                                             .number = i,
                                             .start_ns = start_ns,
                                             .dur_ns = end_ns - start_ns});
        start_ns = end_ns;
    }
}

// The first frame of the process that ends after that time, or NULL.
static struct gl_frame *frame_of(const struct gl_frames *frames, uint32_t process,
                                 int64_t time_ns) {
    const struct gl_frame *all = frames->items;
    size_t low =
        PARTITION_POINT(i, 0, frames->count,
                        all[i].process < process || (all[i].process == process &&
                                                     all[i].start_ns + all[i].dur_ns <= time_ns));
    return low < frames->count && frames->items[low].process == process ? &frames->items[low]
                                                                        : NULL;
}

static void add_calls(struct gl_frames *frames, struct trace *trace) {
    struct gl_functions functions = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_call *call; (call = trace_rows_next(rows));) {
        const struct gl_function *function = gl_function_of_site(&functions, trace, call->site);
        struct gl_frame *frame =
            function->is_graphics
                ? frame_of(frames, trace_thread(trace, call->thread)->process, call->time_ns)
                : NULL;
        if (!frame || frame->api != function->api)
            continue;
        frame->calls++;
        frame->draws += function->is_draw;
        frame->uploaded_bytes += gl_uploaded_bytes(trace, call, function->upload);
        add_capped(&frame->call_ns, call->dur_ns);
    }
    trace_rows_close(rows);
    free(functions.items);
}

// A GPU that lags behind is counted in the frame during which it did the work.
static void add_gpu_times(struct gl_frames *frames, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_GPU_ZONES, &TRACE_EVERYTHING);
    for (const struct trace_gpu_zone *zone; (zone = trace_rows_next(rows));) {
        struct gl_frame *frame =
            frame_of(frames, trace_thread(trace, zone->thread)->process, zone->time_ns);
        if (frame && zone->api == frame->api &&
            (zone->kind == TRACE_GPU_FRAME || zone->kind == TRACE_GPU_SUBMIT))
            add_capped(&frame->gpu_ns, zone->dur_ns);
    }
    trace_rows_close(rows);
}

static void add_bounds(struct gl_frames *frames, struct trace *trace) {
    struct frame_bounds bounds = frame_bounds_load(trace);
    ARRAY_EACH (frame, frames)
        frame->bound = frame_bounds_judge(&bounds, &(struct frame){.process = frame->process,
                                                                   .thread = frame->thread,
                                                                   .start_ns = frame->start_ns,
                                                                   .dur_ns = frame->dur_ns});
    frame_bounds_free(&bounds);
}

static bool is_of_window(const char *name) {
    size_t length = strcspn(name, " ");
    return (glob_matches("GL", name, length) || glob_matches("Vulkan", name, length)) &&
           (!name[length] || glob_list_matches("[1-9] [1-9][0-9]", name + length + 1));
}

struct gl_frames gl_frames_compute(struct trace *trace) {
    struct gl_frames frames = {0};
    struct frames *marked = frames_load(trace);
    struct map busiest = {0}; // by process, the window with the most frames
    ARRAY_EACH (series, &marked->series) {
        const struct frame_series *other = map_get_pointer(&busiest, series->process);
        if (is_of_window(series->name) && trace_row_count(trace, TRACE_CALLS) &&
            (!other || other->marks.count < series->marks.count))
            map_put(&busiest, series->process, (uintptr_t)series);
    }
    MAP_EACH (entry, &busiest) {
        const struct frame_series *series = (const void *)(uintptr_t)entry->value;
        add_series(&frames, series, trace_process(trace, series->process)->start_ns);
    }
    map_free(&busiest);
    frames_free(marked);
    ARRAY_SORT(&frames, compare_frames);
    if (frames.count) {
        add_calls(&frames, trace);
        add_gpu_times(&frames, trace);
        add_bounds(&frames, trace);
    }
    return frames;
}
