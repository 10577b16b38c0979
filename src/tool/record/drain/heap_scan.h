// Leads one process's scan for leaks through its stages, between the merges of its events. Only for
// the drain's thread.
#pragma once

#include "base/map.h"
#include "record/leak_scan.h"
#include "record/tasks/images.h"

// Zero-initialised there is none.
struct heap_scan {
    struct leak_scan *running;
    struct wire_memory *memory;
    struct heap_inventory inventory;
    bool had_stopped_threads; // before this sweep began
};

struct scanned_heap {
    struct tasks *tasks;
    uint32_t process;
    struct heap_stream *stream;
    const struct map *reallocating; // by the old address, with the pool in its top byte
};

void heap_scan_start(struct heap_scan *scan, struct scanned_heap heap,
                     const struct leak_scan_request *request);
// After each merge.
void heap_scan_advance(struct heap_scan *scan, struct scanned_heap heap);
void heap_scan_finish(struct heap_scan *scan, struct scanned_heap heap);
