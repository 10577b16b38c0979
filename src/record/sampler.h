// CPU samples from the kernel, and its word on forks, execs, thread names and exits.
//
// The sampler drains the kernel's rings on a thread of its own, unwinds each sample at once, and
// writes samples, unsampled time and its losses to the trace.
#pragma once

#include "base/error.h"
#include "trace/writer.h"

struct sampler;
struct stacks;
struct tasks;

struct sampler_options {
    uint32_t pid; // a child that has not called exec yet: sampling starts when it does
    uint32_t hz;
    int64_t origin_ns; // CLOCK_MONOTONIC_RAW at the start of the recording
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
};

// NULL if the kernel refuses; the error then says what is missing and how to get it.
struct sampler *sampler_start(const struct sampler_options *options, struct error *error);
// Returns once `tasks` has been told all that the kernel had reported when the call was made.
void sampler_catch_up(struct sampler *sampler);
// Drains what is left, and frees the sampler.
void sampler_finish(struct sampler *sampler);
