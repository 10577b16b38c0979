// The processes and threads of a recording: gives each its id and writes its rows.
//
// The kernel's records and the runtime's both describe them, and meet here. Pids and tids are
// those of the recorder's namespace, and since the system reuses them, each comes with a time.
// Safe to call from any thread.
#pragma once

#include "trace/writer.h"

struct tasks;

enum { TASKS_HOST = 1 }; // the id of the one host that a recording has

struct task_id {
    uint32_t pid, tid;
};

struct task_counts {
    uint32_t threads, processes, untraced;
    uint32_t fibers;      // they have the ids of threads, and count among them
    uint32_t blind_spots; // processes in which allocations go unseen
    uint32_t execs;       // each has added a process and a thread to those
};

struct tick_clock;
// Borrows both until tasks_destroy(), which must come after every other thread's last call.
struct tasks *tasks_create(struct trace_writer *writer, const struct tick_clock *clock);
// Writes the last rows, and frees it. Returns how many threads and processes there were.
struct task_counts tasks_destroy(struct tasks *tasks);

// Acts on what programs have told of each other, up to a little before `now_ns`.
void tasks_settle(struct tasks *tasks, int64_t now_ns);
// Writes the rows that have changed, and forgets what ended long ago.
void tasks_flush(struct tasks *tasks, int64_t now_ns);

// The first process, before it calls exec.
void tasks_launched(struct tasks *tasks, uint32_t pid, const char *program, char *const *argv,
                    int64_t time_ns);

// A process that is running already, after its parent. If it is known, this only renews its command
// and returns false.
bool tasks_attached(struct tasks *tasks, uint32_t pid, const char *command, bool kernel_reports,
                    int64_t time_ns);
// The kernel reports all of a cgroup or of the machine, whose programs are not expected to join.
void tasks_follow_cpus(struct tasks *tasks);

// The id of the thread that had this tid at that time. One that is unknown is added.
uint32_t tasks_thread_at(struct tasks *tasks, struct task_id task, int64_t time_ns);

// What the kernel reports, in order of time. A new thread has its parent's pid.
void tasks_forked(struct tasks *tasks, struct task_id parent, struct task_id child,
                  int64_t time_ns);
void tasks_execed(struct tasks *tasks, uint32_t pid, const char *name, int64_t time_ns);
void tasks_renamed(struct tasks *tasks, struct task_id task, const char *name, int64_t time_ns);
void tasks_exited(struct tasks *tasks, struct task_id task, int64_t time_ns);
