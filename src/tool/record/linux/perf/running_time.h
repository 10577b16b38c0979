// Compares each thread's running time, which context switches tell, with its samples.
//
// The sampling timer runs whenever a thread does. For an ordinary user a tick that finds it in the
// kernel is silently dropped, so whole periods that are missing are time in the kernel. What is
// missing at the thread's end is its leftover: see sampled_time.h. Report everything in order of
// time. `cpu` is an index from 0. Needs the sampler's lock.
#pragma once

#include "record/linux/perf/attributes.h"
#include "record/sampling/sampler.h"
#include "record/tasks/tasks.h"

struct running_time;

struct running_time *running_time_create(const struct sampler_options *options,
                                         const struct event_plan *plan, uint32_t cpu_count);
// The threads that are left end at that time.
void running_time_finish(struct running_time *account, int64_t time_ns);

void running_time_created(struct running_time *account, struct task_id creator, struct task_id task,
                          int64_t time_ns);
void running_time_execed(struct running_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns);
void running_time_switched_in(struct running_time *account, uint32_t cpu, struct task_id task,
                              int64_t time_ns);
void running_time_sampled(struct running_time *account, uint32_t cpu, struct task_id task,
                          const struct trace_sample *sample);
void running_time_switched_out(struct running_time *account, uint32_t cpu, int64_t time_ns);
void running_time_exited(struct running_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns);
// Everything up to that time has been reported: accounts for the threads that are running.
void running_time_settle(struct running_time *account, int64_t time_ns);
// Records of that CPU may be lost up to that time, and a lost sample is no sign of kernel time.
void running_time_distrust(struct running_time *account, uint32_t cpu, int64_t until_ns);
