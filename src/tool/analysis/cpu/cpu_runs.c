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

struct run_finder {
    const struct trace *trace;
    const struct trace_filter *filter;
    void (*visit)(void *context, const struct cpu_run *run);
    void *context;
    struct turn *turns; // by thread
    bool has_switches;
};

struct run_finder *run_finder_create(const struct trace *trace, const struct trace_filter *filter,
                                     void (*visit)(void *context, const struct cpu_run *run),
                                     void *context) {
    struct run_finder *finder = memory_zeroed(1, sizeof *finder);
    size_t count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    *finder = (struct run_finder){trace, filter, visit, context,
                                  .turns = memory_zeroed(count, sizeof *finder->turns)};
    return finder;
}

static void end_turn(const struct run_finder *finder, uint32_t thread, int64_t end_ns,
                     bool is_preempted) {
    const struct turn *turn = &finder->turns[thread];
    bool is_first = turn->progress == NO_WAIT_YET;
    int64_t start_ns = is_first ? trace_thread(finder->trace, thread)->start_ns : turn->since_ns;
    struct cpu_run run = {.start_ns = capped_duration(start_ns),
                          .end_ns = capped_duration(end_ns),
                          .thread = thread,
                          .cpu = is_first ? CPU_UNKNOWN : turn->cpu,
                          .is_preempted = is_preempted};
    if (turn->progress != IS_OUT_OF_SIGHT && run.start_ns < run.end_ns &&
        run.start_ns >= finder->filter->from_ns && run.start_ns < finder->filter->to_ns)
        finder->visit(finder->context, &run);
}

void run_finder_add_sample(struct run_finder *finder, const struct trace_sample *sample) {
    finder->turns[sample->thread].seen_ns = sample->time_ns;
}

void run_finder_add_wait(struct run_finder *finder, const struct trace_wait *wait) {
    if (wait->origin == TRACE_WAIT_IS_CALL)
        return;
    finder->has_switches = true;
    end_turn(finder, wait->thread, wait->time_ns, wait->preempted);
    struct turn *turn = &finder->turns[wait->thread];
    turn->progress = wait->ended ? IS_RUNNING : IS_OUT_OF_SIGHT;
    turn->cpu = wait->cpu;
    turn->since_ns = wait->time_ns + wait->dur_ns;
}

void run_finder_finish(struct run_finder *finder, int64_t horizon_ns) {
    const struct trace *trace = finder->trace;
    for (size_t id = 1; finder->has_switches && id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        int64_t end_ns =
            thread->ended || trace_is_finished(trace) ? thread->end_ns : finder->turns[id].seen_ns;
        if (!thread->is_fiber && end_ns < horizon_ns && trace_filter_has_thread(finder->filter, id))
            end_turn(finder, id, end_ns, false);
    }
    free(finder->turns);
    free(finder);
}

void cpu_runs_walk(struct trace *trace, const struct trace_filter *filter, int64_t horizon_ns,
                   void (*visit)(void *context, const struct cpu_run *run), void *context) {
    struct run_finder *finder = run_finder_create(trace, filter, visit, context);
    struct trace_filter wider = *filter;
    wider.from_ns -= wider.from_ns > INT64_MIN; // for a wait that ends just there
    wider.to_ns = horizon_ns;
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_WAITS, &wider);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        run_finder_add_wait(finder, wait);
    trace_rows_close(rows);
    if (!trace_is_finished(trace)) {
        rows = trace_rows_open(trace, TRACE_SAMPLES, &wider);
        for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
            run_finder_add_sample(finder, sample);
        trace_rows_close(rows);
    }
    run_finder_finish(finder, horizon_ns);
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
    if (position && gathering->runs.items) {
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
