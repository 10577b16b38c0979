// Keeps the rings from using up the locked memory that the program may need itself.
//
// The kernel charges rings first to an account that all of the user's processes share, up to an
// allowance, and only the rest to the recorder. io_uring and others refuse a program once that
// account exceeds `ulimit -l`. So placeholder rings take up part of the allowance while the real
// ones are mapped, and giving them back leaves at least half of the limit free.
#pragma once

#include "record/linux/perf/ring.h"

// Zero-initialised it holds nothing.
struct headroom {
    ARRAY(struct ring) placeholders;
};

// `program_limit` is the program's `ulimit -l`, in bytes. False if there is nothing to protect.
bool headroom_reserve(struct headroom *headroom, uint64_t program_limit, uint64_t allowance);
void headroom_release(struct headroom *headroom);
