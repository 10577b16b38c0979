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
    struct error error;                        // unless it is done
    const char *heap_obstacle, *lock_obstacle; // why a part is left out all the same, or NULL
};

// Has the process load the hooks if need be, calls `invite`, and patches it.
struct patch_result patcher_attach(struct patcher *patcher, uint32_t pid,
                                   void (*invite)(void *context), void *context);
