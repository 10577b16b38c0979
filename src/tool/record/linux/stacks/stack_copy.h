// Turns the registers and stack memory that the kernel copied from a thread into a stack's id.
#pragma once

#include "record/stacks/stacks.h"
#include "unwind/frame.h"
#include "wire/calls.h"

struct stack_copy {
    const uint64_t *kernel_addresses; // innermost first
    size_t kernel_count;
    bool has_registers;
    bool is_native; // false for a 32-bit program, of which only the innermost frame is taken
    uint64_t registers[ARCH_REGISTER_COUNT]; // in user mode, by DWARF number
    const uint8_t *memory;                   // from the stack pointer up
    uint64_t memory_size;
    uint32_t tid;
    uint64_t time; // by perf_clock_ns()
    bool lacks_frame_pointer;
};

// For one thread at a time. Its rules are cached by module, so all processes share them.
struct copy_unwinder;

struct copy_unwinder *copy_unwinder_create(struct stacks *stacks, const struct wire_calls *calls);
void copy_unwinder_destroy(struct copy_unwinder *unwinder);
struct unwound_stack copy_unwinder_run(struct copy_unwinder *unwinder,
                                       const struct address_space *space,
                                       const struct stack_copy *copy);
// For a thread that has ended, or has another program now.
void copy_unwinder_forget(struct copy_unwinder *unwinder, uint32_t tid);
