// Executables, libraries and debug files, in ELF or PE format, that may have a module's symbols.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "symbols/build_id.h"
#include "symbols/fingerprint.h"
#include "symbols/symbolizer.h"

struct candidate {
    char *path;
    bool is_pe;
    uint64_t device, inode;
    struct build_id build_id;
    uint32_t time_stamp; // of a PE file
    // Of an ELF file: whether its code is there, at addresses that equal its offsets in the file.
    bool has_code_at_offsets;
    bool has_fingerprint;
    struct fingerprint fingerprint;
};

// Zero-initialised it is empty. It holds each file once, however many paths lead to it.
struct candidates {
    ARRAY(struct candidate *) all;
    struct map by_inode;
};

// NULL unless that is a readable file of either format.
struct candidate *candidates_add_file(struct candidates *candidates, const char *path);
// Adds all that lies in the folder or below it. False if the folder itself cannot be read.
bool candidates_add_folder(struct candidates *candidates, const char *path, struct error *error);
void candidates_free(struct candidates *candidates);

// Slow at first.
const char *candidate_fingerprint(struct candidate *candidate);
// The name in its .gnu_debuglink, to be freed, or NULL.
char *candidate_debug_link(const struct candidate *candidate, uint32_t *checksum);
bool candidate_has_checksum(const struct candidate *candidate, uint32_t checksum);

// Calls `use` with its symbols, unless it has become another file.
void candidate_read_symbols(const struct candidate *candidate,
                            void (*use)(void *context, struct symbolizer *), void *context);
