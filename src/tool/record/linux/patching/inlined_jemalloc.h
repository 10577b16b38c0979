// Tells whether link-time optimisation has inlined parts of an executable's jemalloc.
#pragma once

#include "os/os.h"
#include "record/linux/patching/allocator_names.h"

struct inlined_jemalloc {
    uint64_t mallctl; // 0 unless it is so
    struct os_range code;
};

struct inlined_jemalloc inlined_jemalloc_find(const struct elf_file *file,
                                              const struct elf_functions *all,
                                              const struct allocator_names *names);
// Whether that is where an inlined fast path leads if it fails.
bool is_jemallocs_slow_path(const char *function);
