// Which functions of a module have hooks, and how each is patched. Worked out once for each build.
#pragma once

#include "base/map.h"
#include "os/os.h"
#include "record/linux/patching/processor.h"

struct module;

struct planned_function {
    uint64_t address;
    enum wire_form form;
    bool is_standard; // it goes only by names that a preloaded library stands in for
    struct displaced_code displaced;
};

enum libc_helper {
    HELPER_ERRNO,
    HELPER_MMAP,
    HELPER_MEMFD_CREATE,
    HELPER_CLOSE,
    HELPER_DLOPEN,
    HELPER_DLERROR,
    HELPER_OWN_DLOPEN, // before glibc 2.34 a process may lack libdl
    HELPERS
};

// Addresses are those of the file.
struct module_plan {
    ARRAY(struct planned_function) functions;
    // Why those of its allocator, or of its locks, are left out; or NULL. It is all or none, since
    // a free that goes unseen would make a false leak.
    char *heap_obstacle, *lock_obstacle;
    bool is_libc; // or a part of it, such as libpthread
    bool defines_malloc;
    bool has_own_names;                   // for its allocator's functions, such as mallocx
    ARRAY(struct os_range) mapping_code;  // with which its allocator gets memory
    ARRAY(struct os_range) unlocked_code; // of libc: where signals come, and no lock is held
    uint64_t mallctl;                     // if that is a jemalloc which is in part inlined, or 0
    uint64_t helpers[HELPERS];            // or 0
};

// Zero-initialised it is empty.
struct module_plans {
    struct map by_module;
};

const struct module_plan *module_plan_of(struct module_plans *plans, const struct module *module,
                                         const struct elf_file *file, bool is_program);
void module_plans_free(struct module_plans *plans);
