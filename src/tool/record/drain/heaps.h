// Puts the heap events of a process's threads in one order.
//
// A thread writes an event before any other thread can act on its outcome. So once all streams have
// been read, no event from before that reading began can still turn out to depend on an unread one.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "record/drain/workers.h"
#include "record/leak_scan.h"
#include "record/tasks/images.h"
#include "trace/heap_writer.h"

#include <pthread.h>

struct queued_event {
    uint64_t ticks;  // give the order
    int64_t time_ns; // as its thread's other events got theirs, since the clock may be corrected
    uint64_t address, size;
    uint32_t stack;
    uint32_t pool : 28, kind : 4; // enum queued_kind
};

enum queued_kind {
    QUEUED_ALLOCATION,
    QUEUED_FREE,
    QUEUED_MAYBE_FREE, // the start of a realloc, which one of the next two follows
    QUEUED_FREED_INDEED,
    QUEUED_NOT_FREED,
    QUEUED_RESET,
    QUEUED_EXIT,
    QUEUED_MAP,
    QUEUED_UNMAP,
    QUEUED_REMAP,
};

// One thread's events. Its stream adds to it while it is read, and sets `is_closed` at its end.
struct heap_queue {
    ARRAY(struct queued_event) events;
    size_t taken;
    uint32_t thread;
    bool is_closed;
    bool unmapped_known;           // its last unmap was of a mapping that was recorded
    struct leak_scan_request exit; // of its last QUEUED_EXIT
};

// Safe to use from any thread. Ids are 0 until a pool's first use.
struct heap_pools {
    uint32_t malloc, mmap;
    pthread_mutex_t lock;
    struct map by_wire_site;
};

struct heaps {
    struct trace_writer *writer;
    struct tasks *tasks;
    struct workers *workers; // which merge several processes at once
    uint64_t until_ticks;    // of that merge
    pthread_mutex_t lock;    // for heaps_add_queue()
    ARRAY(struct process_heap *) all;
    struct map by_process;
};

// Safe to call from any thread. The queue belongs to `heaps`.
struct heap_queue *heaps_add_queue(struct heaps *heaps, struct task_binding task,
                                   enum heap_start start);
// The rest is for the drain's thread, while no stream is being read.
// Writes the events from before `ticks`. True if any are left.
bool heaps_merge(struct heaps *heaps, uint64_t ticks);
// False if the process has had no event.
bool heaps_footprint(const struct heaps *heaps, uint32_t process, struct heap_footprint *footprint);
void heaps_flush(struct heaps *heaps);
// Writes the rest. All queues are closed by now.
void heaps_finish(struct heaps *heaps);
