#include "analysis/waits/wait_profile.h"

#include "analysis/shown_numbers.h"
#include "analysis/waits/idleness.h"
#include "analysis/waits/wait_sites.h"
#include "base/memory.h"
#include "base/numbers.h"

struct thread_state {
    struct thread_time time;
    size_t rows_seen;
    uint32_t last_cpu; // plus 1
    bool was_blocked;  // in its last row, which is counted
};

struct gathering {
    const struct trace *trace;
    struct wait_index index;
    struct wait_sites *sites;
    struct idleness *idleness;
    struct wait_profile profile;
    struct thread_state *threads; // by id
    struct map name_numbers, path_numbers, place_numbers, threads_by_place, time_by_waker;
    struct shown_numbers callers;
    struct map shown_points;
};

static void start_thread(struct gathering *gathering, uint32_t id) {
    const struct trace_thread *thread = trace_thread(gathering->trace, id);
    const struct trace_filter *filter = &gathering->index.filter;
    int64_t from_ns = max_i64(thread->start_ns, filter->from_ns);
    int64_t to_ns = max_i64(from_ns, min_i64(thread->end_ns, filter->to_ns));
    struct off_cpu off = wait_index_between(&gathering->index, id, from_ns, to_ns);
    struct thread_state *state = &gathering->threads[id];
    state->time.thread = id;
    state->time.running_ns = to_ns - from_ns - off.preempted_ns - off.blocked_ns;
}

static struct wait_place describe(struct gathering *gathering, const struct trace_wait *row,
                                  uint32_t site) {
    struct wait_place place = {.zone = site ? trace_site(gathering->trace, site)->name : NULL,
                               .thread_name = trace_thread(gathering->trace, row->thread)->name,
                               .is_idle = idleness_says_idle(gathering->idleness, row, site)};
    place.point = idleness_point_of(gathering->idleness, row->stack, &place.call);
    return place;
}

// Points that differ only in frames which are not shown are one place.
static uint32_t shown_point(struct gathering *gathering, const struct wait_place *place) {
    if (!trace_has_shown_stacks(gathering->trace))
        return place->point;
    return number_key(
        &gathering->shown_points,
        map_pair_key(shown_number_of(&gathering->callers, gathering->trace, place->call.caller),
                     number_name(&gathering->name_numbers, place->call.name) << 4 |
                         place->call.awaited));
}

static uint32_t number_place(struct gathering *gathering, const struct wait_place *place,
                             uint32_t stack) {
    uint32_t thread_name =
        stack ? 0 : number_name(&gathering->name_numbers, place->thread_name) + 1;
    uint32_t path = number_key(&gathering->path_numbers,
                               map_pair_key(shown_point(gathering, place), thread_name));
    uint32_t zone = number_name(&gathering->name_numbers, place->zone);
    uint32_t number =
        number_key(&gathering->place_numbers, map_pair_key(path, zone << 1 | place->is_idle));
    if (number == gathering->profile.places.count)
        ARRAY_PUSH(&gathering->profile.places, *place);
    return number;
}

static void credit_waker(struct gathering *gathering, uint32_t number, uint32_t waker,
                         int64_t dur_ns) {
    struct wait_place *place = &gathering->profile.places.items[number];
    int64_t sum_ns =
        add_capped_by_key(&gathering->time_by_waker, map_pair_key(number, waker), dur_ns);
    if (sum_ns > place->waker_ns) {
        place->waker = waker;
        place->waker_ns = sum_ns;
    }
}

static void add_to_place(struct gathering *gathering, const struct wait_place *described,
                         const struct trace_wait *row, int64_t dur_ns) {
    uint32_t number = number_place(gathering, described, row->stack);
    struct wait_place *place = &gathering->profile.places.items[number];
    cost_add(&place->cost, (struct cost){dur_ns, 1});
    size_t known_threads = gathering->threads_by_place.count;
    place->thread_count += number_key(&gathering->threads_by_place,
                                      map_pair_key(number, row->thread)) == known_threads;
    if (place->thread_name != described->thread_name)
        place->thread_name = NULL;
    if (dur_ns > place->longest_ns) {
        place->longest_ns = dur_ns;
        place->longest_start_ns = row->time_ns;
        place->longest_thread = row->thread;
        place->longest_stack = row->stack;
    }
    if (row->waker)
        credit_waker(gathering, number, row->waker, dur_ns);
}

static void add_blocking_wait(struct gathering *gathering, const struct trace_wait *row,
                              uint32_t site, int64_t dur_ns) {
    struct thread_time *time = &gathering->threads[row->thread].time;
    struct wait_place place = describe(gathering, row, site);
    add_capped(place.is_idle ? &time->idle_ns : &time->blocked_ns, dur_ns);
    add_to_place(gathering, &place, row, dur_ns);
    gathering->profile.lacks_switches |= row->origin == TRACE_WAIT_IS_CALL;
    gathering->profile.stacks += row->stack != 0;
    if (row->stack && !place.is_idle)
        call_tree_add(&gathering->profile.calls, row->stack, (struct cost){dur_ns, 1});
}

static void add_wait(struct gathering *gathering, const struct trace_wait *row) {
    const struct trace_filter *filter = &gathering->index.filter;
    const struct thread_waits *waits = &gathering->index.threads[row->thread];
    struct thread_state *state = &gathering->threads[row->thread];
    size_t number = state->rows_seen++;
    if (number >= waits->all.count) // the file has changed since the index was read
        return;
    struct off_cpu part = thread_waits_part(waits, number, filter->from_ns, filter->to_ns);
    // The time after a wake-up is a row of its own.
    state->time.waits +=
        part.blocked_ns || (part.preempted_ns && !(row->woken && state->was_blocked));
    state->was_blocked = part.blocked_ns;
    add_capped(&state->time.preempted_ns, part.preempted_ns);
    if (part.blocked_ns)
        add_blocking_wait(gathering, row, wait_sites_get(gathering->sites, row->thread, number),
                          part.blocked_ns);
    if (row->ended) {
        state->time.migrations += state->last_cpu && state->last_cpu != row->cpu + 1;
        state->last_cpu = row->cpu + 1;
    }
}

static void list_thread(struct wait_profile *profile, const struct thread_time *time) {
    if (!time->running_ns && !time->waits)
        return;
    ARRAY_PUSH(&profile->threads, *time);
    add_capped(&profile->total.running_ns, time->running_ns);
    add_capped(&profile->total.preempted_ns, time->preempted_ns);
    add_capped(&profile->total.blocked_ns, time->blocked_ns);
    add_capped(&profile->total.idle_ns, time->idle_ns);
    profile->total.waits += time->waits;
    profile->total.migrations += time->migrations;
}

static int compare_places(const void *first, const void *second) {
    const struct wait_place *a = first, *b = second;
    if (a->is_idle != b->is_idle)
        return a->is_idle ? 1 : -1;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight)
                                            : COMPARE(a->longest_start_ns, b->longest_start_ns);
}

static int compare_threads(const void *first, const void *second) {
    const struct thread_time *a = first, *b = second;
    int by_loss = COMPARE(b->preempted_ns + b->blocked_ns, a->preempted_ns + a->blocked_ns);
    return by_loss ? by_loss : COMPARE(a->thread, b->thread);
}

static void gather(struct gathering *gathering, size_t thread_count) {
    struct wait_profile *profile = &gathering->profile;
    bool has_waits = trace_has_waits(gathering->trace);
    for (uint32_t id = 0; id < thread_count && has_waits; id++)
        if (trace_filter_has_thread(&gathering->index.filter, id) &&
            !trace_thread(gathering->trace, id)->is_fiber)
            start_thread(gathering, id);
    struct trace_rows *rows = wait_index_open_rows(&gathering->index);
    for (const struct trace_wait *row; (row = wait_index_next_row(&gathering->index, rows));)
        add_wait(gathering, row);
    trace_rows_close(rows);
    for (size_t id = 0; id < thread_count; id++)
        list_thread(profile, &gathering->threads[id].time);
    ARRAY_EACH (place, &profile->places)
        profile->busy_places += !place->is_idle;
    ARRAY_SORT(&profile->places, compare_places);
    ARRAY_SORT(&profile->threads, compare_threads);
    call_tree_finish(&profile->calls);
}

struct wait_profile wait_profile_compute(struct trace *trace, const struct trace_filter *filter) {
    size_t thread_count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct gathering gathering = {.trace = trace,
                                  .index = wait_index_load(trace, filter),
                                  .idleness = idleness_of(trace),
                                  .profile.calls.trace = trace,
                                  .threads =
                                      memory_zeroed(thread_count, sizeof *gathering.threads)};
    gathering.sites = wait_sites_find(&gathering.index);
    gather(&gathering, thread_count);

    struct map *maps[] = {&gathering.name_numbers,  &gathering.path_numbers,
                          &gathering.place_numbers, &gathering.threads_by_place,
                          &gathering.time_by_waker, &gathering.shown_points};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    shown_numbers_free(&gathering.callers);
    free(gathering.threads);
    wait_sites_free(gathering.sites);
    wait_index_free(&gathering.index);
    return gathering.profile;
}

void wait_profile_free(struct wait_profile *profile) {
    ARRAY_FREE(&profile->places);
    ARRAY_FREE(&profile->threads);
    call_tree_free(&profile->calls);
}
