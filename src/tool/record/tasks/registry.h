// The inside of `struct tasks`. All here needs its lock.
//
// Entries refer to each other by id, since those that ended long ago are forgotten. It owns
// them, and a pointer to one holds only until the lock is released. The writer's locks come after.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "record/tasks/tasks.h"

#include <pthread.h>

struct thread {
    struct trace_thread row;        // owns its name
    uint32_t earlier;               // the previous thread with this tid
    struct thread *previous, *next; // among the living of its process
    int64_t named_ns;
    bool is_keyed; // its tid is one of the recorder's namespace
    bool has_own_name, has_stream, has_kernels_end, is_sighted, is_dirty;
};

struct process {
    struct trace_process row; // owns its texts, but for `unscanned`
    uint32_t earlier;         // the previous image or process with this pid
    uint32_t parent_pid;      // of the process that forked it or its first image
    uint32_t image_number;    // 0 until the runtime reports from inside it
    uint32_t image_flags, inner_pid;
    uint32_t first_thread;
    uint32_t awaited_exits;  // keyed threads whose exit the kernel has not reported
    int64_t exec_ns;         // when it called an exec that has not been seen to fail, or 0
    uint64_t resident_bytes; // as last reported
    struct thread *living;
    char *name;  // the system's, which new threads start with
    char *title; // read at `title_ns`, and not yet known to be of this image; or NULL
    int64_t title_ns;
    bool is_keyed, came_by_exec;
    bool was_found; // running, by a recorder that attached
    bool is_gone;   // for certain: nothing more comes from its threads
    bool has_kernels_end, is_retired, is_dirty;
};

// Something that ended.
struct retired_entry {
    int64_t time_ns;
    uint32_t id;
    bool is_process;
};

struct watch {
    intptr_t handle;
    uint32_t process;
    bool is_entry; // of /proc, which is always readable
};

struct deferred_event;

enum { RECENT_THREADS = 4096 };

struct tasks {
    pthread_mutex_t lock;
    struct trace_writer *writer;
    const struct tick_clock *clock;
    struct task_counts counts;
    uint32_t last_thread, last_process;      // the highest ids
    uint32_t recent_threads[RECENT_THREADS]; // the ids of the newest, in no order
    struct map threads, processes;           // by id
    struct map threads_by_tid, processes_by_pid, processes_by_image; // the ids of the latest
    struct map processes_by_inner_pid; // by the parent's pid and the pid in its own namespace
    ARRAY(uint32_t) dirty_threads, dirty_processes;
    ARRAY(struct retired_entry) retired_entries;
    ARRAY(struct watch) watches;
    ARRAY(struct deferred_event) deferred;
    bool kernel_reports, is_attached, is_cpu_wide;
    uint32_t first_pid;
    int64_t flushed_ns;
    uint64_t endings; // how many images are gone
};

// These give NULL where there is none.
struct thread *registry_thread(const struct tasks *tasks, uint32_t id);
struct process *registry_process(const struct tasks *tasks, uint32_t id);
// The last to have started by that time, or else the first that is remembered.
struct thread *registry_thread_at(const struct tasks *tasks, uint32_t tid, int64_t time_ns);
struct process *registry_process_at(const struct tasks *tasks, uint32_t pid, int64_t time_ns);
// The same, but only if it had started and not ended.
struct process *registry_living_process(const struct tasks *tasks, uint32_t pid, int64_t time_ns);

// Each comes with its first thread. `parent` may be NULL.
struct process *registry_fork(struct tasks *tasks, struct process *parent, uint32_t pid,
                              bool is_keyed, int64_t time_ns);
// Ends `old` and starts the image that replaces it. `name` may be NULL.
struct process *registry_exec(struct tasks *tasks, struct process *old, const char *name,
                              int64_t time_ns);
struct thread *registry_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                   bool is_keyed, int64_t time_ns);
// Where a process's first thread has an id of its own, the pid stands in until a thread is heard
// of, and registry_add_thread() then calls this. NULL unless it stood in.
struct thread *registry_claim_first_thread(struct tasks *tasks, const struct process *process,
                                           uint32_t tid);

// Of several accounts of a start, the earliest counts.
void registry_start_thread(struct tasks *tasks, struct thread *thread, int64_t time_ns);
// Of a thread that something later gave away first. `creator` is the process that made it.
void registry_learn_start(struct tasks *tasks, struct thread *thread, const struct process *creator,
                          int64_t time_ns);
// Of several accounts of an end, the earliest time counts, and any status over none.
void registry_end_thread(struct tasks *tasks, struct thread *thread, int64_t time_ns);
void registry_end_process(struct tasks *tasks, struct process *process, enum trace_ending ending,
                          uint32_t status, int64_t time_ns);
void registry_mark_gone(struct tasks *tasks, struct process *process);

void registry_name_thread(struct tasks *tasks, struct thread *thread, const char *name, bool is_own,
                          int64_t time_ns);
// The program's name is what follows the last slash, cut as the system cuts it.
void registry_name_process(struct tasks *tasks, struct process *process, const char *program);
void registry_set_command(struct tasks *tasks, struct process *process, const char *command);
void registry_set_untraced(struct tasks *tasks, struct process *process, const char *reason);
void registry_add_blind_spot(struct tasks *tasks, struct process *process, const char *why);
void registry_set_unscanned(struct tasks *tasks, struct process *process, const char *why);
void registry_note_pause(struct tasks *tasks, struct process *process, int64_t time_ns,
                         bool is_end);
