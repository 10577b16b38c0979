// Works out the CPU time that an ordinary user may not sample, and writes it to the trace.
//
// The sampling timer runs whenever a thread does, and a tick that finds it in the kernel is
// silently dropped. Context switches tell how long it ran, and so how many ticks are missing.
// Report everything in order of time. `cpu` is an index from 0.
#pragma once

#include "record/tasks.h"

struct kernel_time;

struct kernel_time *kernel_time_create(struct trace_writer *writer, struct tasks *tasks,
                                       uint32_t cpu_count, int64_t period_ns);
void kernel_time_destroy(struct kernel_time *account);

void kernel_time_running(struct kernel_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns);
void kernel_time_sampled(struct kernel_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns);
void kernel_time_switched_out(struct kernel_time *account, uint32_t cpu, int64_t time_ns);
void kernel_time_exited(struct kernel_time *account, uint32_t cpu, struct task_id task,
                        int64_t time_ns);
// Everything up to that time has been reported: accounts for the threads that are running.
void kernel_time_settle(struct kernel_time *account, int64_t time_ns);
// Records of that CPU may be lost up to that time, and a lost sample is no sign of kernel time.
void kernel_time_distrust(struct kernel_time *account, uint32_t cpu, int64_t until_ns);
