// Introduces the threads of a cgroup or of the machine, whose events belong to the CPUs: those that
// are there at the start, and those that turn up without a fork. One thread at a time.
#pragma once

#include "record/linux/perf/translator.h"

struct cpu_threads;

// The events must be running.
struct cpu_threads *cpu_threads_create(const struct sampler_options *options);
void cpu_threads_destroy(struct cpu_threads *threads);

// Introduces a few of those that were there at the start. Drain the rings before each step. False
// if none was left.
bool cpu_threads_step(struct cpu_threads *threads, struct translator *translator);
// Passes the record on, unless it is from outside its thread's life in the trace.
void cpu_threads_take(struct cpu_threads *threads, struct translator *translator, struct ring *ring,
                      const struct perf_event_header *record);
