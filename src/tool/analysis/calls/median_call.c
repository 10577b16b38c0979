#include "analysis/calls/median_call.h"

#include "analysis/distribution.h"

#include <stdlib.h>

static const struct trace_call *next_named(struct trace *trace, struct trace_rows *rows,
                                           const char *name) {
    const struct trace_call *call;
    while ((call = trace_rows_next(rows)) && trace_site(trace, call->site)->name != name)
        continue;
    return call;
}

uint64_t median_call_find(struct trace *trace, const struct trace_call *call,
                          struct trace_call *median) {
    const char *name = trace_site(trace, call->site)->name;
    struct distribution durations = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_call *next; (next = next_named(trace, rows, name));)
        distribution_add_one(&durations, next->dur_ns);
    trace_rows_close(rows);
    struct duration_stats stats = distribution_stats(&durations);
    distribution_free(&durations);

    *median = *call;
    rows = trace_rows_open(trace, TRACE_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_call *next;
         median->dur_ns != stats.median_ns && (next = next_named(trace, rows, name));)
        if (llabs(next->dur_ns - stats.median_ns) < llabs(median->dur_ns - stats.median_ns))
            *median = *next;
    trace_rows_close(rows);
    median->arguments = median->result = NULL;
    return stats.count;
}
