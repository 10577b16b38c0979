// Holds a process while the recorder works on its memory.
#pragma once

#include "hooks/linux/next.h"
#include "wire/patches.h"
#include "wire/probes.h"

#include <stdbool.h>

// At its start, for the patches of an allocator. False if the recorder could not be asked.
HOOK bool weft_hook_pause_for_patches(struct wire_patching *patching);

// At its exit, for the scan for leaks. The first three are as in struct exit_state. Keeps errno,
// and may run in a signal handler.
HOOK void weft_hook_pause_at_exit(const void *return_slot, const void *exit_code,
                                  const void *allocator, bool may_be_vforked);
// Has the recorder take that step. False if it has not.
HOOK bool weft_hook_pause_for_probes(struct wire_probing *probing);
