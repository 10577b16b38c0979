#include "reports/kinds.h"

const struct report_kind report_kinds[] = {
    {"summary", report_summary, "how it ended, what was lost, and the top of each report",
     WORDS("all", "labels", "hosts", "processes", "last_moments", "deadlocks", "still_waiting",
           "blocked", "zones", "frames", "functions", "pools", "counters", "losses"),
     TAKES_CALLERS},
    {"zones", report_zones, "count, total, self and percentiles of each zone",
     WORDS("zones", "losses"), TAKES_SORT},
    {"frames", report_frames, "percentiles, and the slowest frames with what filled them",
     WORDS("frames", "pacing", "slowest", "losses"), TAKES_CALLERS},
    {"cpu", report_cpu, "CPU samples by function, call path, thread and zone",
     WORDS("functions", "threads", "zones", "losses"), TAKES_SORT | TAKES_TREE},
    {"lines", report_lines, "CPU samples by line of source", WORDS("lines", "losses"), TAKES_SORT},
    {"counters", report_counters, "cycles, instructions and misses, and what limits each function",
     WORDS("functions", "events", "zones", "frames", "threads", "losses"), 0},
    {"waits", report_waits, "where threads were blocked or preempted, and who woke them",
     WORDS("blocked", "idle", "threads", "losses"), TAKES_TREE | TAKES_CALLERS},
    {"locks", report_locks, "the time lost to each lock, and who held it",
     WORDS("locks", "details", "other_locks", "deadlocks", "losses"), TAKES_CALLERS},
    {"io", report_io, "files, sockets and pipes by time, bytes and calls",
     WORDS("targets", "losses"), TAKES_SORT},
    {"processes", report_processes, "the tree of processes, time by program, and parallelism",
     WORDS("programs", "tree", "parallelism", "losses"), TAKES_CALLERS},
    {"fibers", report_fibers, "how long fibers ran and were suspended, and how often they moved",
     WORDS("fibers", "losses"), 0},
    {"spans", report_spans, "count and percentiles of each asynchronous span",
     WORDS("spans", "losses"), 0},
    {"flows", report_flows, "how long flows took, and between which zones",
     WORDS("flows", "hops", "losses"), 0},
    {"heap", report_heap, "what made the peak, what grew, and who allocates most",
     WORDS("peak", "growth", "most_often", "most_bytes", "short_lived", "pools", "sizes", "zones",
           "frames", "unseen", "losses"),
     TAKES_TREE | TAKES_STACKS | TAKES_BY},
    {"leaks", report_leaks, "the blocks that were lost, and those still reachable, by stack",
     WORDS("leaks", "reachable", "suppressed", "runtime", "unscanned", "unseen", "losses"),
     TAKES_STACKS | TAKES_SUPPRESSIONS},
    {"memory", report_memory, "the parts of the resident size over time, and who faulted it in",
     WORDS("parts", "timeline", "processes", "faults", "losses"), TAKES_TREE | TAKES_CALLERS},
    {"calls", report_calls,
     "library and graphics calls by time, those that stall, and work per frame",
     WORDS("calls", "stalling", "per_frame", "losses"), 0},
    {"gpu", report_gpu, "the GPU's time by frame, submit, pass, debug group and draw",
     WORDS("zones", "frames", "submits", "passes", "draws", "losses"), 0},
    {0},
};

const struct report_kind *report_kind_named(const char *name, struct error *error) {
    const char *names[COUNT_OF(report_kinds)];
    for (size_t i = 0; i < COUNT_OF(report_kinds); i++)
        names[i] = report_kinds[i].name;
    int index;
    struct error cause;
    if (parse_choice(name, names, &index, &cause))
        return &report_kinds[index];
    error_set(error, "unknown report: %.900s", cause.message);
    return NULL;
}

void report_write(struct report *report, const struct report_kind *kind) {
    document_begin_object(report->out, NULL);
    kind->run(report);
    document_end(report->out);
}
