// The columns of a heap block. heap_encoder.c writes them and heap_decoder.c reads them.
//
// A process's allocations are numbered from 0, and a free names such a number, not an address. So
// its blocks are read in order, and a lost block costs only its own events and later addresses.
#pragma once

#include "trace/heap/heap_addresses.h"

enum heap_column {
    HEAP_START,             // the block's number in its process, and that of its first allocation
    HEAP_STEPS,             // a byte of `enum heap_step` each
    HEAP_CONTEXTS,          // the ids that STEP_THREAD and STEP_POOL set
    HEAP_ALLOCATION_DELTAS, // time since the previous event
    HEAP_FREE_DELTAS,
    HEAP_STACKS,
    HEAP_SIZES,
    HEAP_ADDRESSES, // for the guesses that need a number
    HEAP_NUMBERS,   // of the allocations that are freed, or that a scan speaks of
    HEAP_COLUMNS
};

enum { HEAP_NOISY_COLUMNS = 1 << HEAP_ALLOCATION_DELTAS | 1 << HEAP_FREE_DELTAS };

// Steps below these are allocations, and say how to find the address: `enum address_guess`.
enum heap_step {
    STEP_FREE_BY_AGE = 32, // of the allocation that so many later ones have followed
    STEP_FREE_BY_DISTANCE, // from the number of the last block that was freed this way
    STEP_THREAD,
    STEP_POOL,
    STEP_REMAINDER, // the next allocation is what a partial release left of a block
    STEP_SCAN,      // the live blocks below that number are reachable, unless these next two follow
    STEP_LOST,      // by distance, as a free
    STEP_UNKNOWN,
};
