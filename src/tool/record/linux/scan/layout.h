// The mappings and modules of a process.
#pragma once

#include "record/linux/scan/spans.h"

enum region_kind {
    REGION_ANONYMOUS,
    REGION_BREAK, // what brk gives
    REGION_FILE,
    REGION_FOREIGN, // weft's shared memory, the first stack, or the kernel's
};

struct region {
    uint64_t start, end;
    enum region_kind kind;
    bool is_readable, is_writable;
};

struct layout {
    ARRAY(struct region) regions; // ascending
    // The variables of modules.
    struct spans data, allocator_data, own_data;
    uint64_t tls_bytes, tls_modules; // of all modules
    bool allocator_is_libc;
};

// `allocator` is an address in its code. There are no regions if the process cannot be looked at.
struct layout layout_read(uint32_t tid, uint64_t allocator);
// NULL if nothing is mapped there.
const struct region *layout_find(const struct layout *layout, uint64_t address);
void layout_free(struct layout *layout);
