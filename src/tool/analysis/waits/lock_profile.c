#include "analysis/waits/lock_profile.h"

#include "analysis/shown_numbers.h"
#include "base/numbers.h"
#include "trace/range.h"

enum { ADDRESSES, LOCKS, THREADS, WAITERS, HOLDERS, NUMBERINGS };

static void add_to_group(struct lock_group *group, const struct lock_wait *wait, int64_t part_ns) {
    if (!group->cost.count || wait->dur_ns > group->longest.dur_ns)
        group->longest = *wait;
    cost_add(&group->cost, (struct cost){part_ns, 1});
}

static void add_to_groups(struct lock_groups *groups, struct map *positions, uint64_t key,
                          const struct lock_wait *wait, int64_t part_ns) {
    if (!map_get(positions, key)) {
        ARRAY_PUSH(groups, (struct lock_group){0});
        map_put(positions, key, groups->count);
    }
    add_to_group(&groups->items[map_get(positions, key) - 1], wait, part_ns);
}

static void add_wait(struct lock_profile *profile, struct map *maps, const struct lock_wait *wait,
                     uint32_t waiting, uint32_t holding, int64_t part_ns) {
    uint32_t address = number_key(&maps[ADDRESSES], wait->lock);
    uint32_t number = number_key(&maps[LOCKS], map_pair_key(wait->process, address));
    ARRAY_EXTEND(&profile->locks, (size_t)number + 1);
    struct lock_stat *stat = &profile->locks.items[number];
    size_t known_threads = maps[THREADS].count;
    stat->thread_count +=
        number_key(&maps[THREADS], map_pair_key(number, wait->thread)) == known_threads;
    add_to_group(&stat->all, wait, part_ns);
    add_to_groups(&stat->waiters, &maps[WAITERS], map_pair_key(number, waiting), wait, part_ns);
    add_to_groups(&stat->holders, &maps[HOLDERS], map_pair_key(number, holding), wait, part_ns);
    cost_add(&profile->total, (struct cost){part_ns, 1});
}

// Also for a lock_stat, which starts with a group.
static int compare_groups(const void *first, const void *second) {
    const struct lock_group *a = first, *b = second;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight)
                                            : COMPARE(a->longest.start_ns, b->longest.start_ns);
}

struct lock_profile lock_profile_compute(struct trace *trace, const struct trace_filter *filter) {
    struct lock_profile profile = {0};
    struct map maps[NUMBERINGS] = {0};
    struct lock_waits waits = lock_waits_load(trace, filter);
    struct shown_numbers stacks = {0};
    ARRAY_EACH (wait, &waits)
        add_wait(&profile, maps, wait, shown_number_of(&stacks, trace, wait->stack),
                 shown_number_of(&stacks, trace,
                                 wait->holder_stack ? wait->holder_stack : wait->taken_at),
                 range_part_ns(filter, wait->start_ns, wait->dur_ns));
    shown_numbers_free(&stacks);
    ARRAY_FREE(&waits);
    for (size_t i = 0; i < NUMBERINGS; i++)
        map_free(&maps[i]);
    ARRAY_EACH (stat, &profile.locks) {
        ARRAY_SORT(&stat->waiters, compare_groups);
        ARRAY_SORT(&stat->holders, compare_groups);
    }
    ARRAY_SORT(&profile.locks, compare_groups);
    return profile;
}

void lock_profile_free(struct lock_profile *profile) {
    ARRAY_EACH (stat, &profile->locks) {
        ARRAY_FREE(&stat->waiters);
        ARRAY_FREE(&stat->holders);
    }
    ARRAY_FREE(&profile->locks);
}
