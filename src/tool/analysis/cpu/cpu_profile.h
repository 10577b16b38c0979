// Where CPU time went, from the samples and from what the kernel counted but would not sample.
#pragma once

#include "analysis/trees/call_tree.h"

struct thread_cpu {
    uint32_t thread;
    struct cost sampled;
    int64_t kernel_ns;    // the part of `sampled` that was in the kernel
    int64_t unsampled_ns; // in the kernel too, and no part of `sampled`
    int64_t total_ns;
};

struct cpu_profile {
    struct call_tree calls;           // finished; its total includes the unsampled time
    ARRAY(struct thread_cpu) threads; // those that ran, the busiest first
    uint64_t samples, complete_samples;
    int64_t unsampled_ns;
    int64_t unrecorded_ns; // of no thread, and part of the total too: see cpu_remainder.h
};

struct cpu_profile cpu_profile_compute(struct trace *trace, const struct trace_filter *filter);
void cpu_profile_free(struct cpu_profile *profile);
