// The CPU time that the kernel counted for a recording, and that its rows do not account for.
#pragma once

#include "base/numbers.h"
#include "trace/reader.h"

#include <stdlib.h>

#define CPU_TIME_KEY "cpu_ns"

// It has no time and no thread, so it is 0 for a part of the trace. So is what rounding explains.
static inline int64_t cpu_remainder_ns(const struct trace *trace, const struct trace_filter *filter,
                                       int64_t accounted_ns) {
    enum { NOTABLE_SHARE = 100, NOTABLE_NS = 2000000 };
    const char *figure = trace_info(trace, CPU_TIME_KEY, 0);
    if (!figure || filter->thread || filter->threads || filter->from_ns > 0 ||
        filter->to_ns < trace_end_ns(trace))
        return 0;
    int64_t cpu_ns = max_i64(strtoll(figure, NULL, 10), 0);
    int64_t remainder_ns = cpu_ns - min_i64(max_i64(accounted_ns, 0), cpu_ns);
    return remainder_ns > max_i64(cpu_ns / NOTABLE_SHARE, NOTABLE_NS) ? remainder_ns : 0;
}
