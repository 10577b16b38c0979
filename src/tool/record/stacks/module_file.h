// The very file that a process has mapped, held so that the module keeps its names if the file is
// deleted or rebuilt. The program stays free to do either. Each system's folder provides this.
#pragma once

#include "record/stacks/code_mapping.h"
#include "record/stacks/module_code.h"
#include "symbols/fingerprint.h"
#include "symbols/symbolizer.h"

struct module_file {
    uint64_t size;
    struct build_id build_id;
    char version[64];         // tells it from other builds of that path, if it has no build id
    bool has_fragile_symbols; // they lie in another file, which is not held until they are read
    // The system's own fields follow.
};

// Whether that is one of the libraries that weft loads into the program.
bool module_path_is_wefts(const char *path);

// `path` is the mapping's module path. NULL if that build is out of reach.
struct module_file *module_file_open(const struct code_mapping *mapping, const char *path);
void module_file_close(struct module_file *file);

// What the module's own symbols call the byte at that offset of a mapping's file.
uint64_t module_file_address_of(const struct module_file *file, uint64_t offset);

// Call these once each, and in this order. The file must outlive what they make.
void module_file_read_code(struct module_file *file, const char *path, struct module_code *code);
// NULL if the file has been written over.
struct symbolizer *module_file_read_symbols(struct module_file *file, const char *path);
// Empty if the build id is enough.
struct fingerprint module_file_fingerprint(const struct module_file *file);
