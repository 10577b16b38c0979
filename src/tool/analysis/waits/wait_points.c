#include "analysis/waits/wait_points.h"

#include "analysis/languages.h"
#include "analysis/numbering.h"
#include "analysis/stack_walk.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/fiber_runs.h"
#include "trace/zones.h"

enum { ACTIVE_EVENTS = 3, MOST_TELLING_USAGES = 24 };

static bool may_await_work(const struct blocking_call *call) {
    return call->awaited != AWAITS_OTHER && call->awaited != AWAITS_LOCK;
}

// By names and the calling line, since the compiler may make several calls of one in the source.
uint32_t wait_points_number_of(struct wait_points *evidence, uint32_t stack) {
    uint64_t known = map_get(&evidence->points_by_stack, stack);
    if (known)
        return (uint32_t)known - 1;
    const struct trace *trace = evidence->paths.trace;
    struct point point = {.call = blocking_call_of(trace, stack)};
    point.path = name_paths_of(&evidence->paths, point.call.caller);
    point.depth = name_paths_depth(&evidence->paths, point.path);
    size_t count;
    uint32_t line = stack_script_line(trace, point.call.caller);
    if (!line)
        line = trace_symbols(trace, trace_stack(trace, point.call.caller)->location, &count)->line;
    uint32_t name = number_name(&evidence->paths.names, point.call.name);
    uint32_t call =
        number_key(&evidence->calls, map_pair_key(name, line << 4 | point.call.awaited));
    uint32_t number = number_key(&evidence->points_by_key, map_pair_key(point.path, call));
    if (number == evidence->points.count) {
        if (may_await_work(&point.call)) {
            point.work_between_ns = memory_zeroed(point.depth + 2, sizeof *point.work_ns);
            point.work_ns = memory_zeroed(point.depth + 2, sizeof *point.work_ns);
        }
        if (point.call.awaited == AWAITS_INPUT && !strstr(point.call.name, "epoll"))
            point.work_around_ns = memory_zeroed(point.depth + 1, sizeof *point.work_around_ns);
        ARRAY_PUSH(&evidence->points, point);
    }
    map_put(&evidence->points_by_stack, stack, number + 1);
    return number;
}

static void add_wait(struct wait_points *evidence, const struct trace_wait *row,
                     struct map *by_waker) {
    struct thread_usages *thread = &evidence->threads[row->thread];
    int64_t dur_ns = capped_duration(row->dur_ns);
    thread->running_ns = max_i64(thread->running_ns - dur_ns, 0);
    if (row->preempted)
        return;
    thread->events++;
    if (!row->stack)
        return;
    add_capped(&thread->blocked_ns, dur_ns);
    uint32_t point = wait_points_number_of(evidence, row->stack);
    uint64_t key = map_pair_key(point, row->thread);
    if (!map_get(&evidence->usage_numbers, key)) {
        ARRAY_PUSH(&thread->usages, (struct usage){.point = point, .first_ns = row->time_ns});
        map_put(&evidence->usage_numbers, key, thread->usages.count);
    }
    struct usage *usage = &thread->usages.items[map_get(&evidence->usage_numbers, key) - 1];
    usage->last_ns = row->time_ns;
    usage->is_open = !row->ended;
    add_capped(&usage->blocked_ns, dur_ns);
    evidence->points.items[point].recurs |= ++usage->count >= RECURRING_WAITS;
    if (row->waker)
        add_capped_by_key(by_waker, map_pair_key(point, row->waker), dur_ns);
}

static void add_waits(struct wait_points *evidence, struct trace *trace) {
    struct map by_waker = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAITS, &TRACE_EVERYTHING);
    for (const struct trace_wait *row; (row = trace_rows_next(rows));)
        add_wait(evidence, row, &by_waker);
    trace_rows_close(rows);
    MAP_EACH (entry, &by_waker) {
        struct point *point = &evidence->points.items[entry->key >> 32];
        add_capped(&point->woken_ns, (int64_t)entry->value);
        if (map_get(&evidence->usage_numbers, entry->key))
            add_capped(&point->woken_by_peers_ns, (int64_t)entry->value);
    }
    map_free(&by_waker);
    map_free(&evidence->usage_numbers);
}

static int compare_usages(const void *first, const void *second) {
    const struct usage *a = first, *b = second;
    return a->blocked_ns != b->blocked_ns ? COMPARE(b->blocked_ns, a->blocked_ns)
                                          : COMPARE(a->point, b->point);
}

static void choose_telling(const struct wait_points *evidence, struct thread_usages *thread) {
    ARRAY_SORT(&thread->usages, compare_usages);
    ARRAY_EACH (usage, &thread->usages) {
        if (thread->telling == MOST_TELLING_USAGES || !evidence->points.items[usage->point].work_ns)
            continue;
        struct usage chosen = *usage;
        *usage = thread->usages.items[thread->telling];
        thread->usages.items[thread->telling++] = chosen;
    }
}

// Where a stack is within its function at that depth: the line, or else the instruction.
static uint64_t position_at(struct wait_points *evidence, uint32_t stack, uint32_t depth) {
    uint32_t inner =
        name_paths_depth(&evidence->paths, name_paths_of(&evidence->paths, stack)) - depth;
    struct stack_walk walk = stack_walk_of(evidence->paths.trace, stack);
    do
        stack = walk.inlined ? stack : walk.rest;
    while (stack_walk_next(&walk) && inner--);
    return walk.symbol->line
               ? walk.symbol->line
               : trace_location(walk.trace, trace_stack(walk.trace, stack)->location)->offset;
}

// Samples that tell the same, added up.
struct work {
    uint32_t thread, stack;
    uint32_t between; // a bit for each telling usage between whose first and last wait they lie
    int64_t weight_ns;
};
_Static_assert(MOST_TELLING_USAGES <= 32, "`between` has a bit for each");

static void add_to_side(struct wait_points *evidence, uint32_t number, const struct work *work,
                        uint32_t depth) {
    struct point *point = &evidence->points.items[number];
    uint64_t key = map_pair_key(number, work->stack), side = map_get(&evidence->sides, key);
    if (!side) {
        side = 1 + (position_at(evidence, work->stack, depth) >=
                    position_at(evidence, point->call.caller, depth));
        map_put(&evidence->sides, key, side);
    }
    add_capped(&point->work_around_ns[depth][side - 1], work->weight_ns);
}

static void add_work(struct wait_points *evidence, const struct work *work) {
    const struct thread_usages *thread = &evidence->threads[work->thread];
    uint32_t path = name_paths_of(&evidence->paths, work->stack);
    for (size_t i = 0; i < thread->telling; i++) {
        const struct usage *usage = &thread->usages.items[i];
        struct point *point = &evidence->points.items[usage->point];
        uint32_t depth = name_paths_common_depth(&evidence->paths, point->path, path);
        add_capped(&point->work_ns[depth], work->weight_ns);
        if (point->work_around_ns && depth)
            add_to_side(evidence, usage->point, work, depth);
        if (work->between >> i & 1)
            add_capped(&point->work_between_ns[depth], work->weight_ns);
    }
}

// The latest work of each thread and stack, which is yet to be added to the points.
struct pending_work {
    ARRAY(struct work) all;
    struct map numbers;
};

static void add_sample(struct wait_points *evidence, struct pending_work *pending,
                       const struct trace_sample *sample) {
    struct thread_usages *thread = &evidence->threads[sample->thread];
    thread->events++;
    thread->last_sample_stack = sample->stack;
    if (!thread->telling)
        return;
    struct work fresh = {.thread = sample->thread, .stack = sample->stack};
    for (size_t i = 0; i < thread->telling; i++) {
        const struct usage *usage = &thread->usages.items[i];
        fresh.between |=
            (uint32_t)(sample->time_ns > usage->first_ns && sample->time_ns < usage->last_ns) << i;
    }
    uint32_t number = number_key(&pending->numbers, map_pair_key(sample->thread, sample->stack));
    if (number == pending->all.count)
        ARRAY_PUSH(&pending->all, fresh);
    struct work *work = &pending->all.items[number];
    if (work->between != fresh.between) {
        add_work(evidence, work);
        *work = fresh;
    }
    add_capped(&work->weight_ns, sample->weight_ns);
}

// A sample that shares nothing has a stack that is cut, and tells nothing.
static void sum_up(int64_t *by_depth, uint32_t depth) {
    by_depth[0] = 0;
    for (; depth; depth--)
        add_capped(&by_depth[depth - 1], by_depth[depth]);
}

static void add_samples(struct wait_points *evidence, struct trace *trace) {
    struct pending_work pending = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, &TRACE_EVERYTHING);
    for (const struct trace_sample *row; evidence->points.count && (row = trace_rows_next(rows));)
        add_sample(evidence, &pending, row);
    trace_rows_close(rows);
    ARRAY_EACH (work, &pending.all)
        add_work(evidence, work);
    ARRAY_FREE(&pending.all);
    map_free(&pending.numbers);
    ARRAY_EACH (point, &evidence->points) {
        if (point->work_ns) {
            sum_up(point->work_ns, point->depth);
            sum_up(point->work_between_ns, point->depth);
        }
    }
}

// Only a block that several threads share has to be read.
static bool note_block(void *evidence, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    (void)from_ns, (void)to_ns;
    ((struct wait_points *)evidence)->threads[thread].has_marks |= thread != 0;
    return !thread;
}

static void add_marks(struct wait_points *evidence, struct trace *trace) {
    struct trace_zones *zones = trace_zones_open_overlapping(trace, &TRACE_EVERYTHING);
    trace_zones_skip_unless(zones, note_block, evidence);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        evidence->threads[zone->thread].has_marks = true;
    trace_zones_close(zones);
    ARRAY_EACH (run, trace_fiber_runs(trace))
        evidence->threads[run->thread].has_marks = true;
}

static void count_active(struct wait_points *evidence, const struct thread_usages *thread) {
    add_capped(&evidence->running_ns, thread->running_ns);
    if (thread->events < ACTIVE_EVENTS)
        return;
    evidence->active_threads++;
    ARRAY_EACH (usage, &thread->usages)
        evidence->points.items[usage->point].active_threads++;
}

struct wait_points wait_points_gather(struct trace *trace) {
    size_t count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct wait_points evidence = {.paths.trace = trace,
                                   .threads = memory_zeroed(count, sizeof *evidence.threads),
                                   .thread_count = count};
    for (uint32_t id = 1; id < count; id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        evidence.threads[id].running_ns =
            thread->is_fiber ? 0 : max_i64(thread->end_ns - thread->start_ns, 0);
    }
    add_waits(&evidence, trace);
    for (uint32_t id = 0; id < count; id++)
        choose_telling(&evidence, &evidence.threads[id]);
    add_samples(&evidence, trace);
    add_marks(&evidence, trace);
    for (uint32_t id = 0; id < count; id++)
        count_active(&evidence, &evidence.threads[id]);
    return evidence;
}

void wait_points_free(struct wait_points *evidence) {
    ARRAY_EACH (point, &evidence->points) {
        free(point->work_between_ns);
        free(point->work_ns);
        free(point->work_around_ns);
    }
    for (size_t id = 0; id < evidence->thread_count; id++)
        ARRAY_FREE(&evidence->threads[id].usages);
    free(evidence->threads);
    ARRAY_FREE(&evidence->points);
    name_paths_free(&evidence->paths);
    map_free(&evidence->points_by_stack);
    map_free(&evidence->points_by_key);
    map_free(&evidence->calls);
    map_free(&evidence->sides);
}
