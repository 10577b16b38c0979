// What counts as CPU time, for every report, export and route that adds it up.
#pragma once

#include "analysis/sums.h"
#include "analysis/trees/call_tree.h"
#include "trace/reader.h"

enum cpu_source { CPU_SAMPLED, CPU_UNSAMPLED_KERNEL, CPU_NOT_RECORDED };

struct cpu_time {
    enum cpu_source source;
    struct cost cost;           // its count is of samples
    const char *label;          // stands for the stack, unless it is CPU_SAMPLED
    struct trace_sample sample; // only its time and thread otherwise, which are 0 if not recorded
};

// Visits the samples that stand for CPU time, then the kernel's time that has none, and last what
// the kernel counted beyond both. If the samples count an event, the weights are of that.
void cpu_time_walk(struct trace *trace, const struct trace_filter *filter,
                   void (*visit)(void *context, const struct cpu_time *time), void *context);
