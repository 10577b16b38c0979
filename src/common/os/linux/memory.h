// Mappings, for code that is Linux's alone. All of this is as safe as what os.h declares.
#pragma once

#include "os/os.h"

enum { RANGES_PER_LIST = 255 };

struct range_list {
    struct os_range ranges[RANGES_PER_LIST]; // one is free while its start is 0
    struct range_list *next;
};

// Shared memory, or private memory if `descriptor` is negative. MCL_FUTURE does not lock it.
void *memory_map_unlocked(size_t bytes, long descriptor);
// Notes private memory as weft's, until os_unmap(). os_map_private() and its like do that.
void memory_list(void *memory, size_t bytes);
// The lowest such range that ends above `address`. If there is none, it starts at UINTPTR_MAX.
struct os_range memory_next_own(uintptr_t address);
// The first list of them, for a reader in another process.
const struct range_list *memory_own_ranges(void);
