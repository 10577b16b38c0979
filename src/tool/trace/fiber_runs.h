// Which fiber a thread was running at a time.
#pragma once

#include "trace/reader.h"

struct fiber_runs {
    struct trace_fiber_run *items;
    size_t count, capacity;
    bool is_loaded;
};

// By thread and then time. They are loaded at first use, and live as long as the trace.
const struct fiber_runs *trace_fiber_runs(struct trace *trace);
// A copy, which the caller frees.
struct fiber_runs fiber_runs_in_order_of_time(struct trace *trace);
// 0 if none.
uint32_t trace_fiber_at(struct trace *trace, uint32_t thread, int64_t time_ns);
