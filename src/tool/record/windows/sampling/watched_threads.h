// Finds the threads of a process, tells `tasks` of them, and samples those that use the CPU.
// One thread at a time.
#pragma once

#include "os/os.h"
#include "record/sampling/cpu_account.h"
#include "record/sampling/sampler.h"
#include "record/windows/sampling/remote_stack.h"

struct watched_process;

// What all processes share.
struct watch_context {
    struct sampler_options options;
    struct cpu_totals totals;
    struct stack_taker *taker;
    double ns_per_cycle; // 0 where the system does not count a thread's cycles, as under Wine
};

// The time in the trace.
static inline int64_t watch_now_ns(const struct watch_context *context) {
    return (int64_t)os_clock_ns() - context->options.origin_ns;
}

// Takes over the handle.
struct watched_process *watched_process_create(struct watch_context *context, HANDLE handle);
// Call it once a period. False when the process has ended.
bool watched_process_visit(struct watched_process *process);
void watched_process_finish(struct watched_process *process);
