// Under a limit on address space, a process gives up most of its view of the shared memory, so that
// the room stays the program's. It then has fewer threads recorded at once, and a smaller buffer.
#pragma once

#include "runtime/core.h"

// At any time.
void footprint_trim_slots(struct recording *recording, uint64_t limit);
// Only before the process has a writer.
void footprint_trim_pool(struct recording *recording, uint64_t limit);
