#include "analysis/calls/frame_bounds.h"

#include "analysis/calls/call_stats.h"
#include "analysis/calls/gl_work.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "patterns/gl_names.h"

enum { USES_GRAPHICS = 1, IS_TIMED = 2, HAS_TRUE_BUSY_TIME = 4, IS_SOFTWARE = 8, PRESENTS = 16 };

const char *bound_name(enum bound bound) {
    static const char *const names[BOUNDS] = {
        NULL, "cpu", "gpu", "display", "gpu or display", "other waits"};
    return names[bound];
}

static void flag(struct frame_bounds *bounds, uint32_t process, uint64_t flags) {
    if (~map_get(&bounds->processes, process) & flags)
        map_put(&bounds->processes, process, map_get(&bounds->processes, process) | flags);
}

static int compare_stretches(const void *first, const void *second) {
    const struct owned_stretch *a = first, *b = second;
    return a->owner != b->owner ? COMPARE(a->owner, b->owner) : COMPARE(a->start_ns, b->start_ns);
}

// Under Zink a wait of Vulkan's may lie within one of GL's.
static void join_overlaps(struct owned_stretches *all) {
    ARRAY_SORT(all, compare_stretches);
    size_t kept = 0;
    ARRAY_EACH (next, all) {
        struct owned_stretch *last = kept ? &all->items[kept - 1] : NULL;
        if (last && last->owner == next->owner && next->start_ns < last->end_ns)
            last->end_ns = max_i64(last->end_ns, next->end_ns);
        else
            all->items[kept++] = *next;
    }
    all->count = kept;
}

static bool has_graphics_site(const struct trace *trace) {
    for (uint32_t site = 1;
         trace_row_count(trace, TRACE_CALLS) && site <= trace_last_id(trace, TRACE_SITES); site++)
        if (gl_function_named(trace_site(trace, site)->name).wait)
            return true;
    return false;
}

static void load_waits(struct frame_bounds *bounds, struct trace *trace) {
    struct gl_functions functions = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_call *call; (call = trace_rows_next(rows));) {
        enum graphics_wait wait = gl_function_of_site(&functions, trace, call->site)->wait;
        if (!wait)
            continue;
        flag(bounds, trace_thread(trace, call->thread)->process,
             USES_GRAPHICS | (wait == WAITS_FOR_DISPLAY ? PRESENTS : 0));
        ARRAY_PUSH(&bounds->waits,
                   (struct owned_stretch){call->thread, call->time_ns,
                                          call->time_ns + capped_duration(call->dur_ns), wait});
    }
    trace_rows_close(rows);
    free(functions.items);
    join_overlaps(&bounds->waits);
}

// A GL frame on the GPU includes the idle time between its commands.
static void load_gpu_times(struct frame_bounds *bounds, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_GPU_ZONES, &TRACE_EVERYTHING);
    for (const struct trace_gpu_zone *zone; (zone = trace_rows_next(rows));) {
        if (zone->kind != TRACE_GPU_FRAME && zone->kind != TRACE_GPU_SUBMIT)
            continue;
        struct owned_stretch work = {trace_thread(trace, zone->thread)->process, zone->time_ns,
                                     zone->time_ns + capped_duration(zone->dur_ns), 0};
        flag(bounds, work.owner,
             IS_TIMED | (zone->kind == TRACE_GPU_SUBMIT ? HAS_TRUE_BUSY_TIME : 0) |
                 (*trace_site(trace, zone->device)->file ? IS_SOFTWARE : 0));
        ARRAY_PUSH(&bounds->busy, work);
        work.start_ns = gpu_zone_submit_ns(zone);
        if (zone->has_submit)
            ARRAY_PUSH(&bounds->submitted, work);
    }
    trace_rows_close(rows);
    join_overlaps(&bounds->busy);
    ARRAY_SORT(&bounds->submitted, compare_stretches);
}

static void load_renderers(struct frame_bounds *bounds, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_FRAME_MARKS, &TRACE_EVERYTHING);
    for (const struct trace_frame_mark *mark; (mark = trace_rows_next(rows));)
        if (strcmp(trace_site(trace, mark->site)->file, SOFTWARE_RENDERER) == 0)
            flag(bounds, trace_thread(trace, mark->thread)->process, IS_SOFTWARE);
    trace_rows_close(rows);
}

struct frame_bounds frame_bounds_load(struct trace *trace) {
    struct frame_bounds bounds = {0};
    if (has_graphics_site(trace)) {
        load_waits(&bounds, trace);
        load_gpu_times(&bounds, trace);
        if (trace_has_waits(trace))
            *(bounds.off_cpu = memory_zeroed(1, sizeof *bounds.off_cpu)) =
                wait_index_load(trace, &TRACE_EVERYTHING);
        load_renderers(&bounds, trace);
    }
    return bounds;
}

// The first of the owner's that ends after that time, of stretches that do not overlap.
static size_t first_after(const struct owned_stretches *all, uint32_t owner, int64_t time_ns) {
    return PARTITION_POINT(i, 0, all->count,
                           all->items[i].owner < owner ||
                               (all->items[i].owner == owner && all->items[i].end_ns <= time_ns));
}

static bool starts_before(const struct owned_stretches *all, size_t index, uint32_t owner,
                          int64_t time_ns) {
    return index < all->count && all->items[index].owner == owner &&
           all->items[index].start_ns < time_ns;
}

static int64_t busy_between(const struct owned_stretches *busy, uint32_t process, int64_t from_ns,
                            int64_t to_ns) {
    int64_t sum_ns = 0;
    for (size_t i = first_after(busy, process, from_ns); starts_before(busy, i, process, to_ns);
         i++)
        sum_ns += min_i64(busy->items[i].end_ns, to_ns) - max_i64(busy->items[i].start_ns, from_ns);
    return sum_ns;
}

static int64_t longest_latency(const struct owned_stretches *all, uint32_t process, int64_t from_ns,
                               int64_t to_ns) {
    struct owned_stretch first = {.owner = process, .start_ns = from_ns};
    int64_t longest_ns = 0;
    for (size_t i =
             PARTITION_POINT(at, 0, all->count, compare_stretches(&all->items[at], &first) < 0);
         starts_before(all, i, process, to_ns); i++)
        longest_ns = max_i64(longest_ns, all->items[i].end_ns - all->items[i].start_ns);
    return longest_ns;
}

// A thread that waits while the GPU has nothing to do is held up by the display. Otherwise, if the
// GPU is not busy throughout, it and the CPU take turns, and the longer turn decides.
static enum bound decide(const struct frame_bound *frame, int64_t dur_ns, uint64_t flags) {
    enum { NOTABLE_PART = 5, SMALL_PART = 10 };
    int64_t waited_ns = frame->gpu_wait_ns + frame->display_wait_ns;
    if (!frame->is_timed && waited_ns >= dur_ns / NOTABLE_PART)
        return flags & PRESENTS ? BOUND_BY_GPU_OR_DISPLAY : BOUND_BY_GPU;
    if (frame->busy_ns >= dur_ns - dur_ns / SMALL_PART &&
        (flags & HAS_TRUE_BUSY_TIME || frame->gpu_wait_ns >= dur_ns / SMALL_PART))
        return BOUND_BY_GPU;
    if (frame->display_wait_ns >= dur_ns / NOTABLE_PART && flags & PRESENTS)
        return BOUND_BY_DISPLAY;
    // It may poll, or give way to a software renderer's threads.
    int64_t running_ns = dur_ns - waited_ns - frame->blocked_ns - frame->preempted_ns;
    if ((flags & PRESENTS ? frame->gpu_wait_ns : waited_ns) > dur_ns - waited_ns ||
        (flags & HAS_TRUE_BUSY_TIME && frame->busy_ns > dur_ns / 2 &&
         frame->busy_ns > running_ns + (flags & IS_SOFTWARE ? 0 : frame->preempted_ns)))
        return BOUND_BY_GPU;
    return frame->blocked_ns > dur_ns / 2 ? BOUND_BY_OTHER_WAITS : BOUND_BY_CPU;
}

static void add_off_cpu(const struct frame_bounds *bounds, struct frame_bound *found,
                        uint32_t thread, int64_t from_ns, int64_t to_ns) {
    struct off_cpu off = bounds->off_cpu && from_ns < to_ns
                             ? wait_index_between(bounds->off_cpu, thread, from_ns, to_ns)
                             : (struct off_cpu){0};
    found->blocked_ns += off.blocked_ns;
    found->preempted_ns += off.preempted_ns;
}

struct frame_bound frame_bounds_judge(const struct frame_bounds *bounds,
                                      const struct frame *frame) {
    uint64_t flags = map_get(&bounds->processes, frame->process);
    if (!(flags & USES_GRAPHICS))
        return (struct frame_bound){.bound = BOUND_UNKNOWN};
    int64_t dur_ns = capped_duration(frame->dur_ns), end_ns = frame->start_ns + dur_ns;
    struct frame_bound found = {
        .is_timed = flags & IS_TIMED,
        .busy_ns = busy_between(&bounds->busy, frame->process, frame->start_ns, end_ns),
        .latency_ns = longest_latency(&bounds->submitted, frame->process, frame->start_ns, end_ns)};
    const struct owned_stretches *waits = &bounds->waits;
    int64_t reached_ns = frame->start_ns;
    for (size_t i = first_after(waits, frame->thread, frame->start_ns);
         starts_before(waits, i, frame->thread, end_ns); i++) {
        int64_t from_ns = max_i64(waits->items[i].start_ns, frame->start_ns),
                to_ns = min_i64(waits->items[i].end_ns, end_ns);
        int64_t for_gpu_ns = found.is_timed
                                 ? busy_between(&bounds->busy, frame->process, from_ns, to_ns)
                             : waits->items[i].detail == WAITS_FOR_GPU ? to_ns - from_ns
                                                                       : 0;
        found.gpu_wait_ns += for_gpu_ns;
        found.display_wait_ns += to_ns - from_ns - for_gpu_ns;
        add_off_cpu(bounds, &found, frame->thread, reached_ns, from_ns);
        reached_ns = to_ns;
    }
    add_off_cpu(bounds, &found, frame->thread, reached_ns, end_ns);
    found.bound = decide(&found, dur_ns, flags);
    return found;
}

bool frame_bounds_are_of_software(const struct frame_bounds *bounds, uint32_t process) {
    return map_get(&bounds->processes, process) & IS_SOFTWARE;
}

void frame_bounds_free(struct frame_bounds *bounds) {
    ARRAY_FREE(&bounds->waits);
    ARRAY_FREE(&bounds->busy);
    ARRAY_FREE(&bounds->submitted);
    map_free(&bounds->processes);
    if (bounds->off_cpu)
        wait_index_free(bounds->off_cpu);
    free(bounds->off_cpu);
}

struct series_bound frame_bounds_sum_up(const struct frame_bounds *bounds,
                                        const struct frame_stat *stat) {
    struct series_bound sum = {0};
    struct distribution busy = {0}, latency = {0};
    for (size_t i = stat->span.first; bounds->processes.count && i < stat->span.end; i++) {
        struct frame frame = frame_at(stat->series, i);
        struct frame_bound found = frame_bounds_judge(bounds, &frame);
        if (++sum.counts[found.bound] > sum.counts[sum.most])
            sum.most = found.bound;
        if (found.is_timed)
            distribution_add_one(&busy, found.busy_ns);
        if (found.latency_ns)
            distribution_add_one(&latency, found.latency_ns);
    }
    sum.busy = distribution_stats(&busy);
    sum.latency = distribution_stats(&latency);
    distribution_free(&busy);
    distribution_free(&latency);
    return sum;
}
