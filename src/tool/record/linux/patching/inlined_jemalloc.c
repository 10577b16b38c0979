#include "record/linux/patching/inlined_jemalloc.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "machine_code.h"
#include "patterns/glob.h"

bool is_jemallocs_slow_path(const char *function) {
    return glob_list_matches("*je_malloc_default *je_free_default *je_sdallocx_default", function);
}

// Bytes that only look like a branch to that very address are too rare to matter.
static bool branches_to(const struct elf_file *file, const struct elf_function *function,
                        const uint64_t *destinations, size_t count) {
    uint8_t *code = elf_file_read_loaded(file, function->address, function->size);
    bool is_so = false;
    for (size_t at = 0; code && at < function->size && !is_so; at++) {
        uint64_t address =
            arch_branch_at(code + at, function->size - at, function->address + at).address;
        for (size_t i = 0; address && i < count; i++)
            is_so |= address == destinations[i];
    }
    free(code);
    return is_so;
}

static bool is_jemallocs(const char *function) {
    return strncmp(function, "je_", 3) == 0 || strncmp(function, "_rjem_", 6) == 0;
}

// Compilers rename what they have moved between files.
static bool was_optimised_across_files(const struct elf_functions *all) {
    ARRAY_EACH (function, all)
        if ((strstr(function->name, ".lto_priv.") || strstr(function->name, ".llvm.")) &&
            glob_list_matches("je_* ehooks_* tcache_* do_rallocx*", function->name))
            return true;
    return false;
}

static bool has_copies_of_fast_path(const struct elf_file *file, const struct elf_functions *all,
                                    const struct allocator_names *names) {
    ARRAY(uint64_t) slow_paths = {0};
    ARRAY_EACH (function, all)
        if (is_jemallocs(function->name) && is_jemallocs_slow_path(function->name))
            ARRAY_PUSH(&slow_paths, function->address);
    bool is_so = false, is_standard;
    for (size_t i = 0; slow_paths.count && i < all->count && !is_so; i++) {
        const struct elf_function *function = &all->items[i];
        is_so = branches_to(file, function, slow_paths.items, slow_paths.count) &&
                !is_jemallocs(function->name) && !strstr(function->name, "fallback") &&
                !glob_list_matches("_Zn* _Zd* *sdallocx* malloc.* free.*", function->name) &&
                allocator_names_form(names, function, &is_standard) == WIRE_FORMS;
    }
    ARRAY_FREE(&slow_paths);
    return is_so;
}

struct inlined_jemalloc inlined_jemalloc_find(const struct elf_file *file,
                                              const struct elf_functions *all,
                                              const struct allocator_names *names) {
    struct inlined_jemalloc found = {.code = {UINTPTR_MAX, 0}};
    ARRAY_EACH (prefix, &names->prefixes) {
        char *name = string_format("%smallctl", *prefix);
        const struct elf_function *mallctl = elf_functions_find(all, name);
        found.mallctl = mallctl ? mallctl->address : found.mallctl;
        free(name);
    }
    if (!found.mallctl ||
        !(was_optimised_across_files(all) || has_copies_of_fast_path(file, all, names)))
        return (struct inlined_jemalloc){0};
    ARRAY_EACH (function, all) {
        if (is_jemallocs(function->name) && !strstr(function->name, ".cold")) {
            found.code.start = min_u64(found.code.start, function->address);
            found.code.end = max_u64(found.code.end, function->address + function->size);
        }
    }
    return found;
}
