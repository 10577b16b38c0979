// Unwinds a stack of another process, as far as the given memory reaches.
#pragma once

#include "record/stacks/stacks.h"
#include "unwind/unwind.h"
#include "wire/calls.h"

struct frame_walk {
    const struct address_space *space;
    const struct wire_calls *calls;
    struct unwind_cache *cache; // by module, so that all processes share it
    struct unwind_bytes stack;
    struct unwind_frame frame; // after a cut, the last one that was found
    bool ran_out;              // it was cut because the memory ends below that frame's caller
};

// From all registers, by DWARF number.
static inline struct unwind_frame frame_walk_innermost(const uint64_t *registers) {
    return (struct unwind_frame){.at = {.ip = registers[ARCH_REGISTER_IP],
                                        .sp = registers[ARCH_REGISTER_SP],
                                        .bp = registers[ARCH_REGISTER_BP],
                                        .bx = registers[ARCH_REGISTER_BX]},
                                 .interrupted = true,
                                 .all_registers = registers};
}

// Describes the walk's frame, and steps to its caller. `found->place.module` is NULL if no code is
// known there.
enum unwind_result frame_walk_step(struct frame_walk *walk, struct stack_frame *found);
// As unwind_call_may_lead_to().
bool frame_walk_call_fits(const struct frame_walk *walk, uint64_t return_address, uint64_t callee);
// For a frame that cannot be left without the frame pointer, which is 0: finds the value from which
// the walk reaches the thread's entry.
bool frame_walk_guess_frame_pointer(struct frame_walk *walk);
