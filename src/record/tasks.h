// The processes and threads of a recording: gives each its id and writes its rows.
//
// The kernel's records and the runtime's both describe them, and meet here. Pids and tids are
// those of the recorder's namespace, and since the system reuses them, each comes with a time.
// Safe to call from any thread.
#pragma once

#include "trace/writer.h"

struct tasks;

struct task_id {
    uint32_t pid, tid;
};

struct tasks *tasks_create(struct trace_writer *writer);
void tasks_destroy(struct tasks *tasks);

// The id of the thread that had this tid at that time. One that is unknown is added.
uint32_t tasks_thread_at(struct tasks *tasks, struct task_id task, int64_t time_ns);

// What the kernel reports, in order of time. A new thread has its parent's pid.
void tasks_forked(struct tasks *tasks, struct task_id parent, struct task_id child,
                  int64_t time_ns);
void tasks_execed(struct tasks *tasks, uint32_t pid, const char *name, int64_t time_ns);
void tasks_renamed(struct tasks *tasks, struct task_id task, const char *name, int64_t time_ns);
void tasks_exited(struct tasks *tasks, struct task_id task, int64_t time_ns);
