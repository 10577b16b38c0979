// Writes the CPU samples, and makes them add up to the threads' CPU time.
//
// Each thread starts a fresh period, and the part of a period that it ends with gives no sample.
// Those *leftovers* are added up, and each full period of them becomes a sample of the thread that
// fills it, as if one timer had run through them all. It has that thread's last stack, or if there
// was none, `[not sampled]` under the function that the thread started in.
// Safe to call from any thread.
#pragma once

#include "record/stacks/stacks.h"

struct sampled_time;

struct leftover {
    int64_t ns;               // negative if the samples stand for more than the thread has run
    struct trace_sample last; // at the thread's end; its `stack` is 0 if it had no sample
    uint32_t routine;         // the stack of the function that it started in, or 0
    uint32_t creator;         // or else the thread that made it, or 0
    int64_t created_ns;
};

struct sampled_time *sampled_time_create(struct trace_writer *writer, struct stacks *stacks);
// Writes what is held back, and frees it. Returns the CPU time that the rows stand for.
int64_t sampled_time_finish(struct sampled_time *time);

// Through which the samples go.
struct script_stacks *sampled_time_scripts(struct sampled_time *time);

void sampled_time_add(struct sampled_time *time, const struct trace_sample *sample);
void sampled_time_add_kernel(struct sampled_time *time, const struct trace_unsampled_time *row);
// `last.weight_ns` is the period.
void sampled_time_add_leftover(struct sampled_time *time, const struct leftover *leftover);

// The threads that `creator` makes from then on start in that function.
void sampled_time_name_routine(struct sampled_time *time, uint32_t creator, int64_t time_ns,
                               uint32_t routine);
// Writes the samples that have waited long enough to hear of that.
void sampled_time_settle(struct sampled_time *time, int64_t now_ns);
