// What is asked of the kernel for each event. records.h describes what comes back.
#pragma once

#include "base/numbers.h"
#include "record/linux/perf/ring.h"
#include "record/linux/perf/tracepoints.h"

// A whole record must stay below 64 KiB. Switches can be a thousand times as frequent as samples,
// and a record takes its full size in the ring however little of the stack is in use.
enum { FULL_SAMPLE_STACK_BYTES = 65000, FULL_WAIT_STACK_BYTES = 32 << 10 };

enum { FULL_FAULT_STACK_BYTES = 16 << 10 };
enum { PRECISION_WITHOUT_SKID = 2 }; // of precise_ip

struct event_plan {
    int64_t period_ns;
    const struct event_request *named; // by the user
    uint64_t ring_bytes[RING_KINDS];   // 0 for a kind that is not used
    bool is_cpu_wide;                  // the events count all that runs, or all of a cgroup
    int cgroup;                        // with that, a descriptor of its folder, or -1
    bool samples_kernel;
    bool has_build_ids;
    bool counts_lost;
    bool has_tracepoints; // wait stacks then come from sched_switch, and wake-ups are reported
    struct tracepoints tracepoints;
};

// Between two visits to the rings. Also bounds how late a module is opened after it was mapped. At
// a low rate the visits would cost more than the samples.
static inline int64_t plan_longest_pause_ns(const struct event_plan *plan) {
    return min_i64(max_i64(5 * plan->period_ns, 10 * NS_PER_MS), 50 * NS_PER_MS);
}

// How much of the stack the records of that ring hold.
uint32_t plan_stack_bytes(const struct event_plan *plan, enum ring_kind kind);
// One page fault in so many is sampled.
uint32_t plan_fault_period(const struct event_plan *plan);
// Of a named event, where the user gave none.
uint64_t plan_event_period(const struct event_plan *plan, const struct ring *ring);
struct perf_event_attr plan_ring_attributes(const struct event_plan *plan, const struct ring *ring);
struct perf_event_attr plan_wakeup_attributes(const struct event_plan *plan);
