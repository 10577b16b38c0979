#include "analysis/path/preemption.h"

#include "analysis/cpu/cpu_runs.h"
#include "base/numbers.h"

enum { LONGEST_HANDOVER_NS = 20000, COUNTED_TURNS = 32 };

static int compare_runs(const void *first, const void *second) {
    const struct slice_run *a = first, *b = second;
    return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->end_ns, b->end_ns);
}

static void add_run(struct slice *slice, struct slice_run run) {
    if (run.start_ns < run.end_ns)
        ARRAY_PUSH(&slice->runs, run);
}

// The CPU of a run that began before the slice is unknown.
static void find_runs(const struct slices *slices, struct slice *slice) {
    slice->has_runs = true;
    slice->runs.count = 0;
    ARRAY_EACH (wait, &slice->waits) {
        const struct trace_thread *thread = trace_thread(slices->trace, wait->thread);
        bool is_last = wait == ARRAY_LAST(&slice->waits) || wait[1].thread != wait->thread;
        if (wait->is_call)
            continue;
        if (wait == slice->waits.items || wait[-1].thread != wait->thread)
            add_run(slice,
                    (struct slice_run){max_i64(thread->start_ns, slice->from_ns - SLICE_MARGIN_NS),
                                       wait->start_ns, wait->thread, CPU_UNKNOWN});
        if (wait->has_ended)
            add_run(slice, (struct slice_run){wait->end_ns,
                                              is_last ? min_i64(thread->end_ns, slice->to_ns)
                                                      : wait[1].start_ns,
                                              wait->thread, wait->cpu});
    }
    ARRAY_SORT(&slice->runs, compare_runs);
}

static size_t count_ending_by(const struct slice *slice, uint32_t cpu, int64_t time_ns) {
    const struct slice_run *runs = slice->runs.items;
    return PARTITION_POINT(i, 0, slice->runs.count,
                           runs[i].cpu != cpu ? runs[i].cpu < cpu : runs[i].end_ns <= time_ns);
}

void preemption_visit(const struct slices *slices, struct slice *slice,
                      const struct slice_wait *wait, int64_t from_ns, int64_t to_ns,
                      turn_visitor *visit, void *context) {
    if (wait->is_call || !wait->has_ended)
        return;
    if (!slice->has_runs)
        find_runs(slices, slice);
    const struct slice_run *runs = slice->runs.items;
    size_t end = count_ending_by(slice, wait->cpu, to_ns);
    end += end < slice->runs.count && runs[end].cpu == wait->cpu && runs[end].start_ns < to_ns;
    bool is_found = false;
    for (size_t i = end; i-- && runs[i].cpu == wait->cpu && runs[i].end_ns > from_ns;) {
        int64_t start_ns = max_i64(runs[i].start_ns, from_ns),
                end_ns = min_i64(runs[i].end_ns, to_ns);
        if (runs[i].thread == wait->thread || start_ns >= end_ns)
            continue;
        is_found = true;
        to_ns = start_ns;
        if (!visit(context, runs[i].thread, end_ns - start_ns))
            return;
    }
    size_t early = count_ending_by(slice, CPU_UNKNOWN, to_ns);
    const struct slice_run *run = early ? &runs[early - 1] : NULL;
    if (!is_found && run && run->cpu == CPU_UNKNOWN && run->thread != wait->thread &&
        run->end_ns > from_ns && to_ns - run->end_ns < LONGEST_HANDOVER_NS)
        visit(context, run->thread, run->end_ns - max_i64(run->start_ns, from_ns));
}

struct tally {
    size_t turns, count;
    struct share {
        uint32_t thread;
        int64_t dur_ns;
    } shares[COUNTED_TURNS], most;
};

static bool add_turn(void *context, uint32_t thread, int64_t dur_ns) {
    struct tally *tally = context;
    struct share *share = tally->shares;
    while (share < tally->shares + tally->count && share->thread != thread)
        share++;
    tally->count += share == tally->shares + tally->count;
    *share = (struct share){thread, share->dur_ns + dur_ns};
    if (share->dur_ns > tally->most.dur_ns)
        tally->most = *share;
    return ++tally->turns < COUNTED_TURNS;
}

uint32_t preemption_main_thread(const struct slices *slices, struct slice *slice,
                                const struct slice_wait *wait) {
    struct tally tally = {0};
    preemption_visit(slices, slice, wait, wait->start_ns, wait->end_ns, add_turn, &tally);
    return tally.most.thread;
}
