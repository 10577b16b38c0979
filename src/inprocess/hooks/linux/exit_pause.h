// Holds a process at its exit while the recorder looks for leaks in its memory.
#pragma once

#include "hooks/linux/next.h"

#include <stdbool.h>

// The first three are as in struct exit_state. Keeps errno, and may run in a signal handler.
HOOK void weft_hook_pause_at_exit(const void *return_slot, const void *exit_code,
                                  const void *allocator, bool may_be_vforked);
