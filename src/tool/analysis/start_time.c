#include "analysis/start_time.h"

#include "base/date.h"
#include "base/numbers.h"
#include "trace/periods.h"

#include <stdlib.h>

int64_t start_wall_ns(const struct trace *trace) {
    if (trace_wall_ns(trace))
        return trace_wall_ns(trace);
    const char *started = trace_info(trace, "started", 0);
    int64_t seconds;
    return started && date_parse(started, &seconds) && llabs(seconds) < INT64_MAX / NS_PER_S
               ? seconds * NS_PER_S
               : 0;
}
