#include "analysis/async/fibers.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/fiber_runs.h"
#include "trace/range.h"

struct tally {
    struct fiber_stats stats;
    struct map numbers; // of the names
    struct map seen;    // by track: its present fiber has been counted
};

static struct fiber_stat *stat_of(struct tally *tally, const struct trace *trace, uint32_t fiber) {
    const char *name = trace_thread(trace, fiber)->name;
    size_t number = number_name(&tally->numbers, name);
    ARRAY_EXTEND(&tally->stats, number + 1);
    struct fiber_stat *stat = &tally->stats.items[number];
    stat->name = name;
    stat->fibers += !map_get(&tally->seen, fiber);
    map_put(&tally->seen, fiber, 1);
    return stat;
}

// Adds the run and the suspension before it. `previous` is NULL for the first run of a fiber.
static void add_run(struct tally *tally, const struct trace *trace,
                    const struct trace_filter *range, const struct trace_fiber_run *run,
                    const struct trace_fiber_run *previous) {
    if (range_touches(range, run->time_ns, run->dur_ns)) {
        struct fiber_stat *stat = stat_of(tally, trace, run->fiber);
        stat->runs++;
        stat->moves += previous && run->thread != previous->thread;
        add_capped(&stat->running_ns, range_part_ns(range, run->time_ns, run->dur_ns));
        stat->longest_run_ns = max_i64(stat->longest_run_ns, run->dur_ns);
    }
    int64_t left_ns = previous ? previous->time_ns + previous->dur_ns : run->time_ns;
    int64_t suspended_ns = max_i64(run->time_ns - left_ns, 0);
    int64_t part_ns = range_part_ns(range, left_ns, suspended_ns);
    if (part_ns) {
        struct fiber_stat *stat = stat_of(tally, trace, run->fiber);
        add_capped(&stat->suspended_ns, part_ns);
        stat->longest_suspension_ns = max_i64(stat->longest_suspension_ns, suspended_ns);
    }
}

static int compare_stats(const void *first, const void *second) {
    const struct fiber_stat *a = first, *b = second;
    return a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns)
                                          : compare_names(a->name, b->name);
}

struct fiber_stats fiber_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct tally tally = {0};
    struct map latest = {0}; // by fiber
    struct fiber_runs runs = fiber_runs_in_order_of_time(trace);
    ARRAY_EACH (run, &runs) {
        const struct trace_fiber_run *previous = map_get_pointer(&latest, run->fiber);
        map_put(&latest, run->fiber, (uintptr_t)run);
        if (run->is_first && map_get(&tally.seen, run->fiber))
            map_remove(&tally.seen, run->fiber);
        if (trace_filter_has_thread(filter, run->thread) ||
            trace_filter_has_thread(filter, run->fiber))
            add_run(&tally, trace, filter, run, run->is_first ? NULL : previous);
    }
    ARRAY_FREE(&runs);
    map_free(&tally.numbers);
    map_free(&tally.seen);
    map_free(&latest);
    ARRAY_SORT(&tally.stats, compare_stats);
    return tally.stats;
}
