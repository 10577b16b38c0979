// Which functions and marks of a module get probes, and which cannot. Worked out once for each
// build.
#pragma once

#include "record/linux/patching/process_image.h"
#include "record/linux/probes/names.h"

struct planned_mark {
    uint64_t semaphore; // or 0
    const char *span;   // the name of the pair, or NULL
    enum wire_mark_step step;
    // One whose base is the instruction pointer has an address of the file as its offset.
    struct wire_operand operands[WIRE_MOST_OPERANDS];
};

// Its texts last as long as the planner. Addresses are those of the file.
struct planned_probe {
    uint64_t address, size;
    const char *symbol, *signature, *frame_name;
    struct planned_mark *mark; // owned; NULL for a function
    bool is_local;
    // What makes way for its jump. A mark has none if it lies within that of the probe before.
    uint64_t start;
    struct displaced_code displaced;
    const char *obstacle; // why it has no jump, or NULL
    bool may_have_uprobe, has_uprobe;
    const char *why_no_uprobe; // or NULL
};

struct planned_probes {
    struct planned_probe *items; // by address
    size_t count, capacity;
};

struct probe_plan {
    struct planned_probes patched, unpatched;
    const char *module_name;
    bool lacks_signatures; // for want of time
    bool is_carried_out;   // in some process
};

struct inlining {
    const char *function, *caller;
};

// Zero-initialised but for `names.request` it is ready.
struct probe_planner {
    struct probe_names names;
    struct map plans; // by module
    ARRAY(struct inlining) inlinings;
    struct map inlining_numbers; // how many callers each function has there
};

enum { MOST_NAMED = 10, MOST_CALLERS = 3 };

struct probe_plan *probe_plan_of(struct probe_planner *planner, const struct image_module *module);
void probe_planner_free(struct probe_planner *planner);

// The last that starts at or before the address, or NULL.
static inline struct planned_probe *probe_from(const struct planned_probes *probes,
                                               uint64_t address) {
    size_t next = PARTITION_POINT(i, 0, probes->count, probes->items[i].address <= address);
    return next ? &probes->items[next - 1] : NULL;
}
