// Where a probe needs uprobes, and what each is to read.
#pragma once

#include "record/linux/probes/plan.h"
#include "record/linux/probes/uprobe_program.h"
#include "record/probe_hit.h"

struct uprobe_point {
    struct probe_point shown;
    uint64_t file_offset, semaphore_offset;
    struct uprobe_values values;
};

struct uprobe_points {
    struct uprobe_point *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

// None if it cannot have them: its code is not understood, or one would lie within a jump of the
// plan.
struct uprobe_points uprobe_points_find(const struct elf_file *file, const struct probe_plan *plan,
                                        const struct planned_probe *probe, struct interner *texts);
