// One frame of a stack that is being unwound.
#pragma once

#include "registers.h"
#include "unwind/cfi_reader.h"

struct unwind_frame {
    struct arch_registers at;
    bool interrupted; // `ip` is the next instruction to run, rather than a return address
    // Every register by its DWARF number, or NULL. A sample has them for its innermost frame,
    // where prologues and hand-written code may keep the CFA in any of them.
    const uint64_t *all_registers;
    uint64_t ip_saved_at; // after a step: where on the stack `ip` was, or 0
};

// An address inside the instruction that the frame is at. A return address itself may belong to
// the next line, or to the next function.
static inline uint64_t unwind_frame_address(const struct unwind_frame *frame) {
    return frame->at.ip - !frame->interrupted;
}

// Reads a word of the stack. Outside it, gives false and leaves `*word` alone.
static inline bool unwind_read(const struct unwind_bytes *stack, uint64_t address, uint64_t *word) {
    uint64_t offset = address - stack->address;
    if (offset >= stack->size || stack->size - offset < sizeof *word)
        return false;
    __builtin_memcpy(word, stack->data + offset, sizeof *word);
    return true;
}
