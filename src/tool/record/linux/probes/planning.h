// What the parts that make one module's plan share.
#pragma once

#include "record/linux/probes/plan.h"
#include "symbols/elf/described_elf.h"

struct planning {
    struct probe_planner *planner;
    const struct image_module *module;
    const char *name;
    struct described_elf described;
    struct planned_probes all; // with and without an obstacle
    bool lacks_signatures;
};

// function_plan.c
void function_plan_add(struct planning *planning);
// mark_plan.c, once the functions are in order. With a `refusal` none is patched.
void mark_plan_add(struct planning *planning, const char *refusal);

// Calls `visit` with each segment of code.
void planning_visit_code(const struct planning *planning,
                         void (*visit)(void *context, const GElf_Phdr *segment,
                                       const uint8_t *code),
                         void *context);
