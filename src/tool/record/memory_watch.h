// Measures the resident memory of processes, in parts, on a thread of its own. It takes at most a
// hundredth of that thread's time, so larger processes are measured less often.
#pragma once

#include "record/drain/clock.h"
#include "trace/heap_writer.h"

struct memory_subject {
    uint32_t pid, thread, process;
    enum trace_known_blocks known_blocks;
    struct heap_footprint footprint;
};

struct memory_subjects {
    struct memory_subject *items;
    size_t count, capacity;
};

// Each system's folder provides this. Fills in the row's sizes, or gives false. May reorder the
// footprint.
bool resident_parts_measure(struct memory_subject *subject, struct trace_memory *row);

struct memory_watch;
// Borrows the writer. NULL if no thread can be started.
struct memory_watch *memory_watch_start(struct trace_writer *writer, struct tick_clock clock);
// The rest is for one thread.
bool memory_watch_is_due(const struct memory_watch *watch, int64_t now_ns);
// Only when it is due. Takes them over.
void memory_watch_measure(struct memory_watch *watch, struct memory_subjects subjects);
// Measures those once more, and frees the watch.
void memory_watch_finish(struct memory_watch *watch, struct memory_subjects subjects);
