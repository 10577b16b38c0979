// Which functions of a module get probes, and which cannot. Worked out once for each build.
#pragma once

#include "record/linux/patching/probe_names.h"
#include "record/linux/patching/process_image.h"

// Its texts last as long as the planner.
struct planned_probe {
    uint64_t address, size; // as in the file
    bool is_local;
    const char *symbol, *signature, *frame_name;
    struct displaced_code displaced;
};

struct probe_plan {
    struct planned_probe *items; // by address
    size_t count, capacity;
    const char *module_name;
    bool is_carried_out; // in some process
};

struct probe_remark {
    const char *function, *text;
};

// Zero-initialised but for `names.request` it is ready.
struct probe_planner {
    struct probe_names names;
    struct map plans;                                // by module
    ARRAY(struct probe_remark) obstacles, inlinings; // the latter's texts are callers
    struct map inlining_numbers;
};

struct probe_plan *probe_plan_of(struct probe_planner *planner, const struct image_module *module);
// What the user must know: patterns that met nothing, and functions that are not seen or only in
// part.
void probe_planner_explain(const struct probe_planner *planner,
                           void (*say)(void *context, const char *line), void *context);
void probe_planner_free(struct probe_planner *planner);
