// Follows the pointers of a process from its roots. Any aligned word may be one, and may point
// anywhere into its block.
#pragma once

#include "record/linux/scan/roots.h"

// Sets the `reach` of the inventory's blocks. False if the process went away meanwhile.
bool mark_blocks(const struct paused_process *process);
