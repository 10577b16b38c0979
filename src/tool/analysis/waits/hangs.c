#include "analysis/waits/hangs.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "analysis/waits/idleness.h"
#include "base/numbers.h"
#include "trace/range.h"
#include "trace/zones.h"

// The sources each note the end of a thread, or of the recording, at a moment of their own.
#define END_SLACK_NS (50 * NS_PER_MS)
#define LONG_WAIT_NS NS_PER_S

static bool lasts_to_the_end(const struct trace *trace, uint32_t thread, int64_t start_ns,
                             int64_t dur_ns) {
    return start_ns + capped_duration(dur_ns) >= trace_thread(trace, thread)->end_ns - END_SLACK_NS;
}

static struct lock_waits load_last_waits(struct trace *trace) {
    struct lock_waits waits = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOCK_WAITS, &TRACE_EVERYTHING);
    for (const struct trace_lock_wait *row; (row = trace_rows_next(rows));)
        if (!row->acquired && lasts_to_the_end(trace, row->thread, row->time_ns, row->dur_ns))
            ARRAY_PUSH(&waits, lock_wait_of(trace, row));
    trace_rows_close(rows);
    lock_waits_find_holders(trace, &waits);
    return waits;
}

// Who has a lock that has changed hands is not known.
static const struct lock_wait *wait_of_holder(const struct map *by_thread,
                                              const struct lock_wait *wait) {
    return wait->holder && !wait->changed_hands ? map_get_pointer(by_thread, wait->holder) : NULL;
}

// A wait with a time limit may have given up before the cycle was closed.
static void add_cycle(struct hangs *hangs, const struct map *by_thread,
                      const struct lock_wait *first, const struct trace_filter *filter) {
    size_t before = hangs->deadlocked.count;
    uint32_t number = before ? ARRAY_LAST(&hangs->deadlocked)->deadlock + 1 : 1;
    int64_t closed_ns = INT64_MIN, opened_ns = INT64_MAX;
    bool is_wanted = false;
    const struct lock_wait *wait = first;
    do {
        closed_ns = max_i64(closed_ns, wait->start_ns);
        opened_ns = min_i64(opened_ns, wait->start_ns + wait->dur_ns);
        is_wanted |= trace_filter_has_thread(filter, wait->thread);
        ARRAY_PUSH(&hangs->deadlocked, (struct deadlocked_wait){number, *wait});
    } while ((wait = wait_of_holder(by_thread, wait)) != first);
    if (!is_wanted || closed_ns >= opened_ns ||
        !range_touches(filter, closed_ns, opened_ns - closed_ns))
        hangs->deadlocked.count = before;
}

// Each thread waits for one other, so a walk that meets itself has found a cycle.
static void find_deadlocks(struct hangs *hangs, const struct map *by_thread,
                           const struct trace_filter *filter) {
    struct map walks = {0};
    ARRAY_EACH (start, &hangs->locks) {
        const struct lock_wait *wait = start;
        for (; wait && !map_get(&walks, (uintptr_t)wait); wait = wait_of_holder(by_thread, wait))
            map_put(&walks, (uintptr_t)wait, (uintptr_t)start);
        if (wait && map_get(&walks, (uintptr_t)wait) == (uintptr_t)start)
            add_cycle(hangs, by_thread, wait, filter);
    }
    map_free(&walks);
}

static bool is_long_and_open(const struct trace *trace, const struct trace_wait *wait,
                             const struct trace_filter *filter) {
    return !wait->ended && !wait->preempted && wait->stack &&
           !trace_thread(trace, wait->thread)->ended &&
           wait->dur_ns >= min_i64(LONG_WAIT_NS, trace_end_ns(trace) / 2) &&
           lasts_to_the_end(trace, wait->thread, wait->time_ns, wait->dur_ns) &&
           range_touches(filter, wait->time_ns, capped_duration(wait->dur_ns));
}

static int compare_groups(const void *first, const void *second) {
    const struct blocked_group *a = first, *b = second;
    return a->is_idle != b->is_idle ? COMPARE(a->is_idle, b->is_idle)
           : !a->lock != !b->lock   ? COMPARE(!a->lock, !b->lock)
           : a->dur_ns != b->dur_ns ? COMPARE(b->dur_ns, a->dur_ns)
                                    : COMPARE(a->thread, b->thread);
}

struct open_waits {
    struct trace_wait *items;
    size_t count, capacity;
};

static struct open_waits load_open_waits(struct trace *trace, const struct hangs *hangs,
                                         const struct trace_filter *filter) {
    struct open_waits waits = {0};
    struct map deadlocked = {0};
    ARRAY_EACH (member, &hangs->deadlocked)
        map_put(&deadlocked, member->wait.thread, true);
    struct trace_filter at_the_end = *filter;
    at_the_end.from_ns = trace_end_ns(trace) - END_SLACK_NS;
    at_the_end.to_ns = INT64_MAX;
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_WAITS, &at_the_end);
    for (const struct trace_wait *row; (row = trace_rows_next(rows));)
        if (is_long_and_open(trace, row, filter) && !map_get(&deadlocked, row->thread))
            ARRAY_PUSH(&waits, *row);
    trace_rows_close(rows);
    map_free(&deadlocked);
    return waits;
}

// By thread, the site of the innermost zone that is open at the end.
static struct map load_open_sites(struct trace *trace) {
    struct map sites = {0}, depths = {0};
    struct trace_filter at_the_end = {trace_end_ns(trace) - END_SLACK_NS, INT64_MAX, 0, NULL};
    struct trace_zones *zones = trace_zones_open_overlapping(trace, &at_the_end);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        if (zone->ended || !zone->thread || zone->depth < map_get(&depths, zone->thread))
            continue;
        map_put(&depths, zone->thread, zone->depth + UINT64_C(1));
        map_put(&sites, zone->thread, zone->site + UINT64_C(1));
    }
    trace_zones_close(zones);
    map_free(&depths);
    return sites;
}

static void find_groups(struct trace *trace, struct hangs *hangs, const struct map *locks,
                        const struct trace_filter *filter) {
    struct open_waits waits = load_open_waits(trace, hangs, filter);
    if (!waits.count)
        return;
    struct idleness *idleness = idleness_of(trace);
    struct map sites = load_open_sites(trace), numbers = {0};
    ARRAY_EACH (wait, &waits) {
        uint64_t site = map_get(&sites, wait->thread);
        struct blocked_group own = {.thread = wait->thread,
                                    .start_ns = wait->time_ns,
                                    .dur_ns = capped_duration(wait->dur_ns),
                                    .stack = wait->stack,
                                    .lock = map_get_pointer(locks, wait->thread)};
        own.is_idle =
            !own.lock && idleness_says_idle(idleness, wait, site ? (uint32_t)site - 1 : 0);
        uint32_t point = idleness_point_of(idleness, wait->stack, &own.call);
        uint32_t number = number_key(
            &numbers, map_pair_key(point, own.lock ? own.lock->holder + 2 : own.is_idle));
        ARRAY_EXTEND(&hangs->groups, (size_t)number + 1);
        struct blocked_group *group = &hangs->groups.items[number];
        own.threads = ++group->threads;
        if (own.dur_ns >= group->dur_ns)
            *group = own;
    }
    ARRAY_SORT(&hangs->groups, compare_groups);
    map_free(&sites);
    map_free(&numbers);
    ARRAY_FREE(&waits);
}

struct hangs hangs_find(struct trace *trace, const struct trace_filter *filter) {
    struct hangs hangs = {.locks = load_last_waits(trace)};
    struct map by_thread = {0};
    ARRAY_EACH (wait, &hangs.locks) {
        const struct lock_wait *other = map_get_pointer(&by_thread, wait->thread);
        if (wait->thread && (!other || other->start_ns < wait->start_ns))
            map_put(&by_thread, wait->thread, (uintptr_t)wait);
    }
    find_deadlocks(&hangs, &by_thread, filter);
    find_groups(trace, &hangs, &by_thread, filter);
    map_free(&by_thread);
    return hangs;
}

void hangs_free(struct hangs *hangs) {
    ARRAY_FREE(&hangs->locks);
    ARRAY_FREE(&hangs->deadlocked);
    ARRAY_FREE(&hangs->groups);
}
