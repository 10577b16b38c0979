// The parts of a row of TRACE_MEMORY, in the order of its fields.
#pragma once

#include "trace/rows.h"

// X(name, what people call it)
// clang-format off
#define MEMORY_PARTS(X) \
    X(blocks, "live blocks") X(allocator, "allocator, beyond those") \
    X(mappings, "anonymous mappings") X(stacks, "stacks") X(variables, "variables") \
    X(files, "files") X(shared, "shared memory") X(weft, "weft's own") X(other, "not found")
// clang-format on

#define AS_MEMORY_PART(name, title) PART_##name,
enum memory_part { MEMORY_PARTS(AS_MEMORY_PART) MEMORY_PART_COUNT };

#define AS_PART_BYTES(name, title) row->name##_bytes,
static inline int64_t memory_part_bytes(const struct trace_memory *row, enum memory_part part) {
    return (const int64_t[]){MEMORY_PARTS(AS_PART_BYTES)}[part];
}

#define AS_PART_NAME(name, title) #name,
static inline const char *memory_part_name(enum memory_part part) {
    static const char *const names[] = {MEMORY_PARTS(AS_PART_NAME)};
    return names[part];
}

// Where no blocks are known, the allocator's part has them.
#define AS_PART_TITLE(name, title) title,
static inline const char *memory_part_title(const struct trace_memory *row, enum memory_part part) {
    static const char *const titles[] = {MEMORY_PARTS(AS_PART_TITLE)};
    if (row->known_blocks == TRACE_KNOWS_NEW_BLOCKS && part <= PART_allocator)
        return part == PART_blocks ? "new live blocks" : "allocator, with older blocks";
    return !row->known_blocks && part == PART_allocator ? "malloc's heap" : titles[part];
}

#define RESIDENT_COUNTER "resident memory"
