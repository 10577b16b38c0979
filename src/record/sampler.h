// CPU samples and waits from the kernel, and its word on forks, execs, thread names and exits.
//
// The sampler drains the kernel's rings on a thread of its own, unwinds each sample at once, and
// writes samples, waits, unsampled time and its losses to the trace.
#pragma once

#include "base/error.h"
#include "trace/writer.h"
#include "wire/calls.h"

struct sampler;
struct stacks;
struct tasks;

struct sampler_options {
    uint32_t pid;    // a child that has not called exec yet: sampling starts when it does
    bool is_running; // or else any process, from sampler_begin() on
    uint32_t hz;
    bool waits;        // take the stack at each blocking switch, and note who ends the wait
    int64_t origin_ns; // CLOCK_MONOTONIC_RAW at the start of the recording
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
    const struct wire_calls *calls;
};

// What this kernel lets this user record.
struct sampler_abilities {
    uint32_t stack_bytes; // of each sample
    bool whole_stacks;    // locked memory does not limit `stack_bytes`
    bool leaves_headroom; // the program can still lock memory
    bool samples_kernel;
    bool wait_stacks, wakers;
};

enum sampler_reach { SAMPLER_DENIED, SAMPLER_USER_MODE, SAMPLER_KERNEL };
// A quick look that changes nothing, and so may come before the program is forked.
enum sampler_reach sampler_probe(void);

// Tries what sampler_start() would, and records nothing. False where that would give NULL.
bool sampler_survey(bool waits, struct sampler_abilities *abilities, struct error *error);

// NULL if the kernel refuses; the error then says what is missing and how to get it.
// It says the same, and is otherwise left alone, if the kernel grants only a part.
struct sampler *sampler_start(const struct sampler_options *options, struct error *error);
// For a process that `is_running`, once `tasks` knows of it.
void sampler_begin(struct sampler *sampler, int64_t time_ns);
// Returns once `tasks` has been told all that the kernel had reported when the call was made.
void sampler_catch_up(struct sampler *sampler);
// Catches up, gives the waits that go on to another writer, and writes nothing until it is resumed.
void sampler_pause(struct sampler *sampler, struct trace_writer *unfinished);
void sampler_resume(struct sampler *sampler);
// Drains what is left, and frees the sampler.
void sampler_finish(struct sampler *sampler);
