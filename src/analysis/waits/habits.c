#include "analysis/waits/habits.h"

#include "analysis/numbering.h"
#include "analysis/stack_walk.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/fiber_runs.h"
#include "trace/zones.h"

enum { RECURRING_WAITS = 3, ACTIVE_EVENTS = 3, MOST_TELLING_HABITS = 24 };

static bool may_await_work(const struct blocking_call *call) {
    return call->awaited != AWAITS_OTHER && call->awaited != AWAITS_LOCK;
}

// By names and the calling line, since the compiler may make several calls of one in the source.
uint32_t habits_spot_of(struct habits *habits, uint32_t stack) {
    uint64_t known = map_get(&habits->spots_by_stack, stack);
    if (known)
        return (uint32_t)known - 1;
    const struct trace *trace = habits->paths.trace;
    struct spot spot = {.call = blocking_call_of(trace, stack)};
    spot.path = name_paths_of(&habits->paths, spot.call.caller);
    spot.depth = name_paths_depth(&habits->paths, spot.path);
    size_t count;
    uint32_t line =
        trace_symbols(trace, trace_stack(trace, spot.call.caller)->location, &count)->line;
    uint32_t name = number_name(&habits->paths.names, spot.call.name);
    uint32_t call = number_key(&habits->calls, map_pair_key(name, line << 4 | spot.call.awaited));
    uint32_t number = number_key(&habits->spots_by_key, map_pair_key(spot.path, call));
    if (number == habits->spots.count) {
        if (may_await_work(&spot.call)) {
            spot.work_between_ns = memory_zeroed(spot.depth + 2, sizeof *spot.work_ns);
            spot.work_ns = memory_zeroed(spot.depth + 2, sizeof *spot.work_ns);
        }
        if (spot.call.awaited == AWAITS_INPUT && !strstr(spot.call.name, "epoll"))
            spot.work_around_ns = memory_zeroed(spot.depth + 1, sizeof *spot.work_around_ns);
        ARRAY_PUSH(&habits->spots, spot);
    }
    map_put(&habits->spots_by_stack, stack, number + 1);
    return number;
}

static void add_wait(struct habits *habits, const struct trace_wait *row, struct map *by_waker) {
    struct thread_habits *thread = &habits->threads[row->thread];
    int64_t dur_ns = capped_duration(row->dur_ns);
    thread->running_ns = max_i64(thread->running_ns - dur_ns, 0);
    if (row->preempted)
        return;
    thread->events++;
    if (!row->stack)
        return;
    add_capped(&thread->blocked_ns, dur_ns);
    uint32_t spot = habits_spot_of(habits, row->stack);
    uint64_t key = map_pair_key(spot, row->thread);
    if (!map_get(&habits->habit_numbers, key)) {
        ARRAY_PUSH(&thread->habits, (struct habit){.spot = spot, .first_ns = row->time_ns});
        map_put(&habits->habit_numbers, key, thread->habits.count);
    }
    struct habit *habit = &thread->habits.items[map_get(&habits->habit_numbers, key) - 1];
    habit->last_ns = row->time_ns;
    habit->is_open = !row->ended;
    add_capped(&habit->blocked_ns, dur_ns);
    habits->spots.items[spot].recurs |= ++habit->count >= RECURRING_WAITS;
    if (row->waker)
        add_capped_by_key(by_waker, map_pair_key(spot, row->waker), dur_ns);
}

static void add_waits(struct habits *habits, struct trace *trace) {
    struct map by_waker = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAITS, &TRACE_EVERYTHING);
    for (const struct trace_wait *row; (row = trace_rows_next(rows));)
        add_wait(habits, row, &by_waker);
    trace_rows_close(rows);
    MAP_EACH (entry, &by_waker) {
        struct spot *spot = &habits->spots.items[entry->key >> 32];
        add_capped(&spot->woken_ns, (int64_t)entry->value);
        if (map_get(&habits->habit_numbers, entry->key))
            add_capped(&spot->woken_by_peers_ns, (int64_t)entry->value);
    }
    map_free(&by_waker);
    map_free(&habits->habit_numbers);
}

static int compare_habits(const void *first, const void *second) {
    const struct habit *a = first, *b = second;
    return a->blocked_ns != b->blocked_ns ? COMPARE(b->blocked_ns, a->blocked_ns)
                                          : COMPARE(a->spot, b->spot);
}

static void choose_telling(const struct habits *habits, struct thread_habits *thread) {
    ARRAY_SORT(&thread->habits, compare_habits);
    ARRAY_EACH (habit, &thread->habits) {
        if (thread->telling == MOST_TELLING_HABITS || !habits->spots.items[habit->spot].work_ns)
            continue;
        struct habit chosen = *habit;
        *habit = thread->habits.items[thread->telling];
        thread->habits.items[thread->telling++] = chosen;
    }
}

// Where a stack is within its function at that depth: the line, or else the instruction.
static uint64_t position_at(struct habits *habits, uint32_t stack, uint32_t depth) {
    uint32_t inner = name_paths_depth(&habits->paths, name_paths_of(&habits->paths, stack)) - depth;
    struct stack_walk walk = stack_walk_of(habits->paths.trace, stack);
    do
        stack = walk.inlined ? stack : walk.rest;
    while (stack_walk_next(&walk) && inner--);
    return walk.symbol->line
               ? walk.symbol->line
               : trace_location(walk.trace, trace_stack(walk.trace, stack)->location)->offset;
}

static void add_to_side(struct habits *habits, uint32_t number, const struct trace_sample *sample,
                        uint32_t depth) {
    struct spot *spot = &habits->spots.items[number];
    uint64_t key = map_pair_key(number, sample->stack), side = map_get(&habits->sides, key);
    if (!side) {
        side = 1 + (position_at(habits, sample->stack, depth) >=
                    position_at(habits, spot->call.caller, depth));
        map_put(&habits->sides, key, side);
    }
    add_capped(&spot->work_around_ns[depth][side - 1], sample->weight_ns);
}

static void add_sample(struct habits *habits, const struct trace_sample *sample) {
    struct thread_habits *thread = &habits->threads[sample->thread];
    thread->events++;
    uint32_t path = thread->telling ? name_paths_of(&habits->paths, sample->stack) : 0;
    for (size_t i = 0; i < thread->telling; i++) {
        const struct habit *habit = &thread->habits.items[i];
        struct spot *spot = &habits->spots.items[habit->spot];
        uint32_t depth = name_paths_common_depth(&habits->paths, spot->path, path);
        add_capped(&spot->work_ns[depth], sample->weight_ns);
        if (spot->work_around_ns && depth)
            add_to_side(habits, habit->spot, sample, depth);
        if (sample->time_ns > habit->first_ns && sample->time_ns < habit->last_ns)
            add_capped(&spot->work_between_ns[depth], sample->weight_ns);
    }
}

// A sample that shares nothing has a stack that is cut, and tells nothing.
static void sum_up(int64_t *by_depth, uint32_t depth) {
    by_depth[0] = 0;
    for (; depth; depth--)
        add_capped(&by_depth[depth - 1], by_depth[depth]);
}

static void add_samples(struct habits *habits, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, &TRACE_EVERYTHING);
    for (const struct trace_sample *row; habits->spots.count && (row = trace_rows_next(rows));)
        add_sample(habits, row);
    trace_rows_close(rows);
    ARRAY_EACH (spot, &habits->spots) {
        if (spot->work_ns) {
            sum_up(spot->work_ns, spot->depth);
            sum_up(spot->work_between_ns, spot->depth);
        }
    }
}

// Only a block that several threads share has to be read.
static bool note_block(void *habits, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    (void)from_ns, (void)to_ns;
    ((struct habits *)habits)->threads[thread].has_marks |= thread != 0;
    return !thread;
}

static void add_marks(struct habits *habits, struct trace *trace) {
    struct trace_zones *zones = trace_zones_open_overlapping(trace, &TRACE_EVERYTHING);
    trace_zones_skip_unless(zones, note_block, habits);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        habits->threads[zone->thread].has_marks = true;
    trace_zones_close(zones);
    ARRAY_EACH (run, trace_fiber_runs(trace))
        habits->threads[run->thread].has_marks = true;
}

static void count_active(struct habits *habits, const struct thread_habits *thread) {
    add_capped(&habits->running_ns, thread->running_ns);
    if (thread->events < ACTIVE_EVENTS)
        return;
    habits->active_threads++;
    ARRAY_EACH (habit, &thread->habits)
        habits->spots.items[habit->spot].active_threads++;
}

struct habits habits_gather(struct trace *trace) {
    size_t count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct habits habits = {.paths.trace = trace,
                            .threads = memory_zeroed(count, sizeof *habits.threads),
                            .thread_count = count};
    for (uint32_t id = 1; id < count; id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        habits.threads[id].running_ns =
            thread->is_fiber ? 0 : max_i64(thread->end_ns - thread->start_ns, 0);
    }
    add_waits(&habits, trace);
    for (uint32_t id = 0; id < count; id++)
        choose_telling(&habits, &habits.threads[id]);
    add_samples(&habits, trace);
    add_marks(&habits, trace);
    for (uint32_t id = 0; id < count; id++)
        count_active(&habits, &habits.threads[id]);
    return habits;
}

void habits_free(struct habits *habits) {
    ARRAY_EACH (spot, &habits->spots) {
        free(spot->work_between_ns);
        free(spot->work_ns);
        free(spot->work_around_ns);
    }
    for (size_t id = 0; id < habits->thread_count; id++)
        ARRAY_FREE(&habits->threads[id].habits);
    free(habits->threads);
    ARRAY_FREE(&habits->spots);
    name_paths_free(&habits->paths);
    map_free(&habits->spots_by_stack);
    map_free(&habits->spots_by_key);
    map_free(&habits->calls);
    map_free(&habits->sides);
}
