// How events that last some time relate to a filter's range. One that touches the range counts as
// an event, and with its whole duration in means and percentiles; sums have only the part inside.
#pragma once

#include "base/numbers.h"
#include "trace/reader.h"

// `dur_ns` is from 0 to TRACE_TIME_LIMIT in both.
static inline bool range_touches(const struct trace_filter *range, int64_t start_ns,
                                 int64_t dur_ns) {
    return start_ns < range->to_ns &&
           (__builtin_expect(start_ns >= range->from_ns, 1) || start_ns + dur_ns > range->from_ns);
}

static inline int64_t range_part_ns(const struct trace_filter *range, int64_t start_ns,
                                    int64_t dur_ns) {
    int64_t from_ns = max_i64(start_ns, range->from_ns);
    int64_t to_ns = min_i64(start_ns + dur_ns, range->to_ns);
    return from_ns < to_ns ? to_ns - from_ns : 0;
}

// These two are for a table with a duration, and give the rows of the filter's threads that touch
// its range. Their `dur_ns` is fit for the functions above.
struct trace_rows *trace_rows_open_touching(struct trace *trace, enum trace_table table,
                                            const struct trace_filter *filter);
// From the last to the first, so a call comes before the calls that it made.
void trace_walk_rows_backwards(struct trace *trace, enum trace_table table,
                               const struct trace_filter *filter,
                               void (*visit)(void *context, const void *row), void *context);
