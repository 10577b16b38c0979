// The kernel's uprobes, for what cannot be patched. They need root, and end with their descriptors.
//
// A function has one at its entry and at each exit. The kernel's own return probes would replace
// the return address, and so end a program at its next exception. Safe to call from any thread.
#pragma once

#include "record/linux/probes/plan.h"
#include "record/probe_hit.h"

struct uprobes;

struct uprobes *uprobes_create(void);
void uprobes_destroy(struct uprobes *uprobes);
// Gives the process those that the plan allows and it lacks, and notes the outcome there. True if
// it has any of them.
bool uprobes_place(struct uprobes *uprobes, uint32_t pid, const struct elf_file *file,
                   struct probe_plan *plan, bool is_unpatchable);
// Cheap.
bool uprobes_may_hit(const struct uprobes *uprobes);
// Only after that. Hits come in the order of each thread. A sweep, which is needed now and then,
// returns how many were lost since the last.
uint64_t uprobes_take(struct uprobes *uprobes,
                      void (*take)(void *context, const struct probe_hit *hit), void *context,
                      bool is_sweep);
