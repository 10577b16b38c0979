// Completes waits from the blocking call around them: what they were for, and their stack if the
// kernel gave none. It holds the calls of only a few slices of time.
#pragma once

#include "trace/time_slices.h"

enum { KEPT_CALL_SLICES = 8 };

struct known_call {
    struct trace_blocking_call row;
    int64_t first_wait_ns; // the earliest seen in it so far
};

struct call_slice {
    int64_t from_ns, to_ns;
    uint64_t last_use;
    ARRAY(struct known_call) calls; // by thread and then time
};

// Zero-initialised it is ready.
struct wait_calls {
    struct time_slices slices;
    bool has_calls;
    uint64_t uses;
    struct call_slice kept[KEPT_CALL_SLICES];
};

// If the call's timeout ended the wait, this also splits it: see wait_split(). The caller is
// reading up to `horizon_ns`.
bool wait_calls_fill_in(struct wait_calls *calls, struct trace *trace, int64_t horizon_ns,
                        struct trace_wait *wait, struct trace_wait *rest);
void wait_calls_free(struct wait_calls *calls);
