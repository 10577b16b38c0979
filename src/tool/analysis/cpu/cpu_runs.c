#include "analysis/cpu/cpu_runs.h"

#include "analysis/sums.h"
#include "base/memory.h"
#include "trace/range.h"

// From one thread's switch out to the next one's switch in. In a longer gap something else ran.
enum { LONGEST_HANDOVER_NS = 20000 };

enum progress { NO_WAIT_YET, IS_RUNNING, IS_OUT_OF_SIGHT };

struct turn {
    enum progress progress;
    uint32_t cpu;
    int64_t since_ns;
    int64_t seen_ns; // its last sample
};

struct walk {
    const struct trace_filter *filter;
    void (*visit)(void *context, const struct cpu_run *run);
    void *context;
};

static void end_turn(const struct walk *walk, const struct trace_thread *thread,
                     const struct turn *turn, int64_t end_ns, bool is_preempted) {
    bool is_first = turn->progress == NO_WAIT_YET;
    struct cpu_run run = {.start_ns = capped_duration(is_first ? thread->start_ns : turn->since_ns),
                          .end_ns = capped_duration(end_ns),
                          .thread = thread->id,
                          .cpu = is_first ? CPU_UNKNOWN : turn->cpu,
                          .is_preempted = is_preempted};
    if (turn->progress != IS_OUT_OF_SIGHT && run.start_ns < run.end_ns &&
        run.start_ns >= walk->filter->from_ns && run.start_ns < walk->filter->to_ns)
        walk->visit(walk->context, &run);
}

static void find_last_samples(struct trace *trace, const struct trace_filter *filter,
                              struct turn *turns) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
        turns[sample->thread].seen_ns = sample->time_ns;
    trace_rows_close(rows);
}

void cpu_runs_walk(struct trace *trace, const struct trace_filter *filter, int64_t horizon_ns,
                   void (*visit)(void *context, const struct cpu_run *run), void *context) {
    struct walk walk = {filter, visit, context};
    uint32_t last_thread = trace_last_id(trace, TRACE_THREADS);
    struct turn *turns = memory_zeroed((size_t)last_thread + 1, sizeof *turns);
    struct trace_filter wider = *filter;
    wider.from_ns -= wider.from_ns > INT64_MIN; // for a wait that ends just there
    wider.to_ns = horizon_ns;
    bool has_switches = false;
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_WAITS, &wider);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));) {
        if (wait->origin == TRACE_WAIT_IS_CALL)
            continue;
        has_switches = true;
        struct turn *turn = &turns[wait->thread];
        end_turn(&walk, trace_thread(trace, wait->thread), turn, wait->time_ns, wait->preempted);
        *turn = (struct turn){wait->ended ? IS_RUNNING : IS_OUT_OF_SIGHT, wait->cpu,
                              wait->time_ns + wait->dur_ns, 0};
    }
    trace_rows_close(rows);
    // A wait is written when it ends, so in a growing trace only samples show that a run goes on.
    if (has_switches && !trace_is_finished(trace))
        find_last_samples(trace, &wider, turns);
    for (size_t id = 1; has_switches && id <= last_thread; id++) {
        const struct trace_thread *thread = trace_thread(trace, (uint32_t)id);
        int64_t end_ns =
            thread->ended || trace_is_finished(trace) ? thread->end_ns : turns[id].seen_ns;
        if (!thread->is_fiber && end_ns < horizon_ns && trace_filter_has_thread(filter, id))
            end_turn(&walk, thread, &turns[id], end_ns, false);
    }
    free(turns);
}

// The runs in the range, and of each CPU the one before and the one after them.
struct gathering {
    int64_t from_ns, to_ns;
    struct cpu_runs runs;
    struct map neighbours; // by CPU and side: an index of `runs`, plus 1
};

static void gather(void *context, const struct cpu_run *run) {
    struct gathering *gathering = context;
    bool is_before = run->end_ns<gathering->from_ns, is_after = run->start_ns> gathering->to_ns;
    uint64_t key = map_pair_key(run->cpu, is_after);
    size_t position = is_before || is_after ? map_get(&gathering->neighbours, key) : 0;
    if (position) {
        struct cpu_run *kept = &gathering->runs.items[position - 1];
        if (is_after == (run->start_ns < kept->start_ns))
            *kept = *run;
        return;
    }
    ARRAY_PUSH(&gathering->runs, *run);
    if (is_before || is_after)
        map_put(&gathering->neighbours, key, gathering->runs.count);
}

static int compare_runs(const void *first, const void *second) {
    const struct cpu_run *a = first, *b = second;
    if (a->cpu != b->cpu)
        return COMPARE(a->cpu, b->cpu);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->thread, b->thread);
}

struct cpu_runs cpu_runs_load(struct trace *trace, int64_t from_ns, int64_t to_ns) {
    struct gathering gathering = {.from_ns = from_ns, .to_ns = to_ns};
    cpu_runs_walk(trace, &TRACE_EVERYTHING, INT64_MAX, gather, &gathering);
    map_free(&gathering.neighbours);
    ARRAY_SORT(&gathering.runs, compare_runs);
    for (size_t i = 1; i < gathering.runs.count; i++) {
        struct cpu_run *run = &gathering.runs.items[i], *before = run - 1;
        if (before->is_preempted && before->cpu == run->cpu && run->cpu != CPU_UNKNOWN &&
            before->thread != run->thread &&
            llabs(run->start_ns - before->end_ns) <= LONGEST_HANDOVER_NS) {
            run->displaced = before->thread;
            before->displaced_by = run->thread;
        }
    }
    return gathering.runs;
}
