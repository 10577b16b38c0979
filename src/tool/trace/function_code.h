// The machine code of one function, with the source of each instruction and the names of what it
// refers to. Zero-initialised it is empty.
#pragma once

#include "base/bytes.h"
#include "base/interner.h"
#include "trace/reader.h"

enum code_machine { MACHINE_X86_64 = 1, MACHINE_AARCH64 };
enum { LARGEST_FUNCTION_CODE = 1 << 20 };

// The function itself, or a call that was inlined into it.
struct code_frame {
    uint32_t caller; // from 1, and less than its own number; or 0
    uint32_t call_line;
    const char *function, *file;
};

// Holds up to the next one.
struct code_line {
    uint32_t offset, frame, line; // `frame` counts from 1
};

struct code_name {
    uint64_t address;
    const char *name;
};

struct function_code {
    uint64_t start; // as locations count their offsets
    uint32_t machine;
    struct bytes bytes;
    ARRAY(struct code_frame) frames;
    ARRAY(struct code_line) lines;
    ARRAY(struct code_name) names; // by address
    struct interner strings;
};

void function_code_free(struct function_code *code);

// The row's texts lie in `room`.
struct trace_code function_code_pack(const struct function_code *code, struct bytes *room);
// Of a damaged row it gives the part that makes sense.
struct function_code function_code_unpack(const struct trace_code *row);

// The row that has the instruction at that place, or NULL.
const struct trace_code *trace_code_at(struct trace *trace, uint32_t module, uint64_t offset);
