// Shares out a thread's CPU time among the looks that found it running.
//
// Looks follow the wall clock, come late on a busy machine, and also find threads that are only
// ready to run. So they tell where the time went, and the thread's own clock tells how much.
#pragma once

#include "base/array.h"
#include "trace/writer.h"

// Of all threads.
struct cpu_totals {
    struct trace_writer *writer;
    int64_t period_ns;
    int64_t clock_step_ns; // how far a thread's clock may be behind
    int64_t sampled_ns, kernel_ns, unseen_ns;
    uint64_t samples;
    struct stacks *stacks; // which count those too, or NULL
};

// Zero-initialised it is empty.
struct cpu_account {
    int64_t owed_ns;
    ARRAY(struct trace_sample) looks; // not weighed yet
};

void cpu_account_add_look(const struct cpu_totals *totals, struct cpu_account *account,
                          const struct trace_sample *look);
// The thread's clock has gone on by that much. Writes up to one sample for each period.
void cpu_account_credit(struct cpu_totals *totals, struct cpu_account *account, int64_t cpu_ns);
// Writes the looks that the clock was too coarse to pay for, and frees the memory.
void cpu_account_close(struct cpu_totals *totals, struct cpu_account *account);

// Notes in the trace where the samples fall short of the CPU time or of the rate.
void cpu_totals_note_shortfalls(const struct cpu_totals *totals);
