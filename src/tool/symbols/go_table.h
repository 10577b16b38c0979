// The table by which Go's runtime unwinds and names its own stacks, which stripping leaves alone.
// For Go 1.16 and later. It is only read, so threads may share it, and it may hold any bytes.
#pragma once

#include "symbols/debug_frames.h"
#include "unwind/cfi_reader.h"
#include "unwind/rule.h"

struct go_table {
    struct unwind_bytes bytes; // borrowed, as is the next
    // Where the functions' own data starts, which tells of inlined calls. May be empty.
    struct unwind_bytes function_data;
    unsigned version; // 16, 18 or 20: the release that brought its format
    unsigned instruction_bytes;
    uint64_t function_count, text_start;
    uint64_t names, units, files, values, functions; // offsets of its parts
};

// False if those bytes start with no such table. `text_start` is 0 unless they tell it.
bool go_table_open(struct go_table *table, struct unwind_bytes bytes);
// Appends the frames, innermost first; none for code that is not Go's.
void go_table_find(const struct go_table *table, uint64_t address, struct debug_frames *frames);
// Of kind UNWIND_RULE_UNKNOWN for such code.
union unwind_rule go_table_rule(const struct go_table *table, uint64_t address);
