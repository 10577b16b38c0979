// Tells an allocator's functions by their names: C's and C++'s, and those of jemalloc, mimalloc,
// tcmalloc, rpmalloc and snmalloc.
#pragma once

#include "symbols/elf/elf_functions.h"
#include "wire/patches.h"

struct allocator_names {
    bool has_standard_ones;
    ARRAY(char *) prefixes; // of the allocators that are there; jemalloc's may be empty
};

struct allocator_names allocator_names_find(const struct elf_functions *all);
// WIRE_FORMS if it is none of theirs.
enum wire_form allocator_names_form(const struct allocator_names *names,
                                    const struct elf_function *function, bool *is_standard);
void allocator_names_free(struct allocator_names *names);

// Whether that is the function in which one of them calls mmap.
bool allocator_maps_memory_in(const char *function);
// The name of one whose messages are among those constants, or NULL.
const char *allocator_by_texts(const void *constants, size_t size);
