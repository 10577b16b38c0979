// Finds the source of each of a function's instructions, and names what they refer to.
#pragma once

#include "base/map.h"
#include "symbols/symbolizer.h"
#include "trace/function_code.h"

struct reading {
    struct function_code *code;
    struct symbolizer *symbolizer;
    struct map frames_by_hash;
    struct map slots; // the addresses of nameless pointers that it calls through
};

// Names the slots that the loader fills, as the module's file tells.
typedef void slot_namer(struct reading *reading, const void *file);

// `code` has its bytes. The symbolizer and the file may be NULL.
void function_code_describe(struct function_code *code, struct symbolizer *symbolizer,
                            slot_namer *name_slots, const void *file);

// Takes over `name`, which may be NULL.
void reading_add_name(struct reading *reading, uint64_t address, char *name);
// To be freed, or NULL.
char *reading_function_at(struct reading *reading, uint64_t address);
