// Finds out which blocks a process can still reach, while it pauses at its exit. A scan has a
// thread of its own, and rings the doorbell whenever its stage changes. These functions are for the
// drain's thread.
#pragma once

#include "record/tasks/task_facts.h"
#include "trace/heap_writer.h"
#include "wire/layout.h"

struct leak_scan_request {
    struct wire_memory *memory;
    uint64_t password;
    uint32_t *answer;    // the `waiting` word of the thread that exits
    struct task_id task; // that thread; the pid is 0 if unknown
    bool has_inner_tid;  // as its own pid namespace counts
    uint64_t state;      // the address that its record gave
};

enum leak_scan_stage {
    LEAK_SCAN_BUSY,
    LEAK_SCAN_HAS_STOPPED_THREADS, // it wants the blocks, once their last events have been read
    LEAK_SCAN_WANTS_BLOCKS,        // there are no other threads
    LEAK_SCAN_DONE,
};

struct leak_scan;

// Answers the request in any case. NULL if no scan could be started.
struct leak_scan *leak_scan_start(const struct leak_scan_request *request);
enum leak_scan_stage leak_scan_stage(const struct leak_scan *scan);
// The scan sets each block's `reach`, and borrows the inventory until it is finished.
void leak_scan_give(struct leak_scan *scan, struct heap_inventory *inventory);
// Waits for the scan, or ends one that has no blocks yet, and frees it. Returns why it failed, as
// a static text, or NULL.
const char *leak_scan_finish(struct leak_scan *scan);
