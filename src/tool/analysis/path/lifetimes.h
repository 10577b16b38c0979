// How the threads and processes of a trace follow from each other.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct process_life {
    uint32_t last_thread; // that ended it: the main thread, unless that went well before
    uint32_t thread_count;
    uint32_t first_image, next_image; // of the same pid; the latter is 0 unless it called exec
};

struct task_end {
    int64_t time_ns;
    uint32_t thread;
    bool ends_process;
};

struct lifetimes {
    const struct trace *trace;
    struct process_life *processes; // by id
    ARRAY(struct task_end) ends;    // in order
};

struct lifetimes lifetimes_index(const struct trace *trace);
void lifetimes_free(struct lifetimes *lifetimes);

// The process that forked it, past its execs; or 0.
uint32_t lifetimes_forker(const struct lifetimes *lifetimes, uint32_t process);
uint32_t lifetimes_last_image(const struct lifetimes *lifetimes, uint32_t process);
// The thread that this one was before an exec, or 0.
uint32_t lifetimes_before_exec(const struct lifetimes *lifetimes, uint32_t id);

// The name of its program's file, or for a title the word that it starts with.
struct interner;
const char *program_name(const struct trace *trace, uint32_t process, struct interner *names);
