// Works out the values of a row from a frame's registers and stack, DWARF expressions included.
#pragma once

#include "unwind/cfi_row.h"
#include "unwind/frame.h"

struct cfi_context {
    const struct unwind_frame *frame;
    const struct unwind_bytes *stack;
    const struct unwind_bytes *frames; // .eh_frame, which holds the expressions
};

// False if that takes a register or memory that is not at hand. Then, and for an unchanged value,
// `*result` is left as it is.
bool cfi_evaluate(const struct cfi_context *context, struct cfi_value value, uint64_t cfa,
                  uint64_t *result);
