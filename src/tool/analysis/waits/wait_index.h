// Tells how much of any stretch of a thread's time was spent off the CPU.
#pragma once

#include "analysis/sums.h"
#include "base/array.h"
#include "trace/zones.h"

// What is left of the stretch was spent running.
struct off_cpu {
    int64_t preempted_ns, blocked_ns;
};

static inline void off_cpu_add(struct off_cpu *sum, struct off_cpu part) {
    add_capped(&sum->preempted_ns, part.preempted_ns);
    add_capped(&sum->blocked_ns, part.blocked_ns);
}

struct indexed_wait {
    int64_t start_ns;
    struct off_cpu so_far; // of this wait and those before it
};

struct thread_waits {
    ARRAY(struct indexed_wait) all; // in order, and none overlap
    // A stretch without waits, around the last one that was asked about.
    int64_t quiet_from_ns, quiet_to_ns;
};

struct wait_index {
    struct trace *trace;
    struct trace_filter filter;
    struct thread_waits *threads; // by id
};

// False if context switches were not recorded, so that no time is known to be running time.
bool trace_has_waits(const struct trace *trace);

// Holds the waits of the filter's threads that overlap its range.
struct wait_index wait_index_load(struct trace *trace, const struct trace_filter *filter);
void wait_index_free(struct wait_index *index);
// The same waits, for another thread with its own view of the trace.
struct wait_index wait_index_borrow(const struct wait_index *index, struct trace *view);
void wait_index_give_back(struct wait_index *borrowed);
// Streams those waits: the Nth that it gives of a thread is that thread's Nth in the index.
struct trace_rows *wait_index_open_rows(const struct wait_index *index);
const struct trace_wait *wait_index_next_row(const struct wait_index *index,
                                             struct trace_rows *rows);

struct off_cpu wait_index_between(struct wait_index *index, uint32_t thread, int64_t from_ns,
                                  int64_t to_ns);
// The part of the wait of that number that lies in the range.
struct off_cpu thread_waits_part(const struct thread_waits *waits, size_t number, int64_t from_ns,
                                 int64_t to_ns);
// How many of them start before that time.
size_t thread_waits_before(const struct thread_waits *waits, int64_t time_ns);

// Like trace_zones_open_overlapping(), but may leave out zones during which nothing waited.
struct trace_zones *wait_index_open_zones(struct wait_index *index,
                                          const struct trace_filter *filter);
