// What the patcher does for a process that was running before the recording.
#pragma once

#include "base/error.h"
#include "record/patcher.h"

// Whether the process has this recording's patches. `*patching` remembers where to look, and starts
// as 0.
bool patcher_is_done_with(struct patcher *patcher, uint32_t pid, uint64_t *patching);

enum patch_outcome { PATCH_DONE, PATCH_NOT_NOW, PATCH_FAILED };

struct patch_result {
    enum patch_outcome outcome;
    struct error error; // unless it is done
    // Why a part is left out all the same, or NULL. The last may point to `error`.
    const char *heap_obstacle, *lock_obstacle, *probe_obstacle;
};

// Has the process load the hooks if need be, calls `invite`, and patches it.
void patcher_attach(struct patcher *patcher, uint32_t pid, struct patch_result *result,
                    void (*invite)(void *context), void *context);
// For one that is done with: gives it the probes of the modules that it has loaded since, and the
// uprobes, which no child inherits.
void patcher_renew_probes(struct patcher *patcher, uint32_t pid, struct patch_result *result);
// For one that cannot be patched: gives it uprobes instead.
void patcher_give_up(struct patcher *patcher, uint32_t pid);
// The same before it executes that program.
void patcher_probe_program(struct patcher *patcher, uint32_t pid, const char *program);
// A process takes its probes out by itself, but only at the next that it reaches.
void patcher_remove_probes(struct patcher *patcher, uint32_t pid);
