// What the dynamic loader sees of an executable or a library.
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "symbols/elf/elf_file.h"

struct definition {
    const char *name, *version; // the version may be NULL
    uint64_t address, size;
    bool is_function, is_weak;
    bool is_copy;    // of a library's variable, made by a copy relocation
    bool is_private; // only the file's own code can reach it
};

struct linked_file {
    const char *path, *soname; // without a soname, the last part of the path
    struct build_id build_id;
    ARRAY(const char *) needed;
    ARRAY(struct definition) definitions;
    struct map references;     // the names that it has the loader look up
    struct map names_by_slots; // those names, by the address that the loader fills in
};

// Reads each file once, and owns what it gives out. Equal names are the same pointer.
// Zero-initialised it is empty.
struct linked_files {
    struct interner names;
    struct map by_path;
};

struct file_list {
    const struct linked_file **items;
    size_t count, capacity;
};

// NULL unless that is an executable or a library for this processor.
const struct linked_file *linked_files_open(struct linked_files *files, const char *path,
                                            struct error *error);
void linked_files_free(struct linked_files *files);

static inline bool file_list_has(const struct file_list *list, const struct linked_file *file) {
    ARRAY_EACH (item, list)
        if (*item == file)
            return true;
    return false;
}

static inline void file_list_add(struct file_list *list, const struct linked_file *file) {
    if (!file_list_has(list, file))
        ARRAY_PUSH(list, file);
}
