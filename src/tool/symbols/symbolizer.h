// Turns the addresses of one module into functions, files and lines. One thread at a time.
#pragma once

#include "symbols/debug_frames.h"
#include "symbols/symbol_table.h"

struct source_frame {
    const char *function; // demangled, or NULL if nothing names it
    const char *file;     // or ""
    uint32_t line;        // or 0
};

struct symbolizer;

// Takes over both.
struct symbolizer *symbolizer_create(struct symbol_table symbols, struct debug_source debug);
// For the running kernel. It names nothing if the user may not see the kernel's addresses.
struct symbolizer *symbolizer_open_kernel(void);
void symbolizer_close(struct symbolizer *symbolizer); // takes NULL too

// At least one frame, innermost first; all but the last are inlined. Valid until the next call.
const struct source_frame *symbolizer_find(struct symbolizer *symbolizer, uint64_t address,
                                           size_t *count);
// Of the symbol that covers the address.
bool symbolizer_find_range(const struct symbolizer *symbolizer, uint64_t address, uint64_t *start,
                           uint64_t *size);
bool symbolizer_is_by_clang(const struct symbolizer *symbolizer);
// A file of debug information that was there but could not be used, or NULL.
const char *symbolizer_refused_file(const struct symbolizer *symbolizer);
// "name" or "name+0x40", or NULL if no symbol covers the address. Release with free().
char *symbolizer_name_variable(const struct symbolizer *symbolizer, uint64_t address);
