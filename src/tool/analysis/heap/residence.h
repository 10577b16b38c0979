// The resident memory of each process over time, and who faulted it in.
#pragma once

#include "analysis/heap/heap_profile.h"
#include "analysis/heap/heap_sites.h"
#include "analysis/trees/call_tree.h"
#include "trace/memory_parts.h"

struct process_residence {
    uint32_t process;
    struct trace_memory first, peak, last;
};

struct residence {
    ARRAY(struct process_residence) processes; // the highest peak first
    // Of that one: its largest in each equal part of the time from its first row to its last.
    struct trace_memory timeline[TIMELINE_CELLS];
};

// A filter's threads select their processes.
struct residence residence_compute(struct trace *trace, const struct trace_filter *filter);
void residence_free(struct residence *residence);

// The highest value of that process's counter, which is cheaper to take and so is taken more often.
struct trace_counter residence_highest_total(struct trace *trace, const struct trace_filter *filter,
                                             uint32_t process);

// The numbers of page faults by stack.
struct map page_faults_by_stack(struct trace *trace, const struct trace_filter *filter);
