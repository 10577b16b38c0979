// Which module each code address of one process belongs to, at one moment: tell it of mappings
// and ask it about stacks in order of time. Zero-initialised it is empty. One thread at a time.
#pragma once

#include "record/stacks/modules.h"

// An instruction, in terms that mean the same in every process.
struct code_place {
    struct module *module;
    uint64_t offset; // as the module's own symbols count it; the address, if it has no file
};

struct mapped_range {
    uint64_t start, end, file_offset;
    struct module *module; // holds a reference
};

struct address_space {
    ARRAY(struct mapped_range) ranges; // sorted, and none overlap
};

// Replaces whatever was there. The kernel does not report unmapping, and need not: no code runs
// at such an address until something is mapped there again.
void address_space_map(struct address_space *space, struct modules *modules,
                       const struct code_mapping *mapping);
// `copy` must be empty.
void address_space_copy(struct address_space *copy, const struct address_space *space);
// For the copy of a forked child, which adds code of its own to that of its parent.
void address_space_inherit_generated(struct address_space *space, struct modules *modules,
                                     uint32_t pid);
void address_space_clear(struct address_space *space);

bool address_space_find(const struct address_space *space, uint64_t address,
                        struct code_place *place);
