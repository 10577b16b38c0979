// CPU samples and waits from the system, and its word on the starts, names and ends of threads.
//
// The sampler works on a thread of its own, unwinds each sample at once, and writes samples, waits,
// unsampled time and its losses to the trace. Other threads may call it meanwhile, but must not
// hold the lock of `tasks`.
#pragma once

#include "base/error.h"
#include "record/event_request.h"
#include "trace/writer.h"
#include "wire/calls.h"

struct attach_request;
struct sampled_time;
struct sampler;
struct stacks;
struct tasks;

// All that it points to is borrowed until sampler_finish().
struct sampler_options {
    uint32_t pid;                        // a child whose program has not started yet
    const struct attach_request *attach; // or else running processes
    const char *cgroup;                  // the folder of the one that `attach` stands for, or NULL
    uint32_t hz;
    const struct event_request *events;
    bool waits;        // take the stack at each blocking switch, and note who ends the wait
    bool locks;        // the program itself tells of its waits for locks
    bool faults;       // sample page faults
    bool etw;          // on Windows: try the kernel logger first
    int64_t origin_ns; // os_clock_ns() at the start of the recording
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
    struct sampled_time *sampled;
    const struct wire_calls *calls;
};

// NULL if the kernel refuses; the error then says what is missing and how to get it.
// It says the same, and is otherwise left alone, if the kernel grants only a part.
struct sampler *sampler_start(const struct sampler_options *options, struct error *error);
// Returns once `tasks` has been told all that the kernel had reported when the call was made.
// On Windows nothing can be hurried, and it returns at once.
void sampler_catch_up(struct sampler *sampler);
// Gives the id of a new site that has no name yet.
struct site_source {
    uint32_t (*add)(void *context);
    void *context;
};
// Finds out where the threads that are blocked now wait, and for whose lock. Only on Linux.
void sampler_inspect_blocked(struct sampler *sampler, struct site_source sites);
// Catches up, gives the waits that go on to another writer, and writes nothing until it is resumed.
void sampler_pause(struct sampler *sampler, struct trace_writer *unfinished);
// On the thread that paused it.
void sampler_resume(struct sampler *sampler);
// Drains what is left, and frees the sampler.
void sampler_finish(struct sampler *sampler);
