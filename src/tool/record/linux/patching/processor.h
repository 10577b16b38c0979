// What patching needs of a processor. The folder that is named after each provides it.
#pragma once

#include "base/bytes.h"
#include "record/linux/stopping.h"
#include "symbols/linux/elf_functions.h"
#include "wire/patches.h"

// NULL if functions can be patched here, and else why not.
extern const char *const processor_obstacle;
extern const uint16_t processor_elf_machine;
// How far a patch may lie from any part of its module.
extern const uint64_t processor_reach;

// The whole instructions at the start of a function that a jump takes the place of, and with them
// all of a loop that leads back there.
struct displaced_code {
    uint8_t bytes[144];
    uint8_t length;
    bool is_reentered; // later code jumps back to the very start, and so to the hook
};

// Returns why the function cannot be patched safely, or NULL.
const char *displaced_code_find(const struct elf_file *file, const struct elf_function *function,
                                struct displaced_code *displaced);
// Whether it calls code that a compiler could not have seen. If not, its callers may count on
// registers that a hook would change.
bool function_calls_unknown_code(const struct elf_file *file, const struct elf_functions *all,
                                 const struct elf_function *function);
// Fills in a patch that is to lie at `place`. With `passes_function` the hook gets the way to the
// function as its sixth argument.
void patch_assemble(struct wire_patch *patch, uint64_t place, uint64_t entry,
                    const struct displaced_code *displaced, uint64_t hook, bool passes_function);

// The same for a probe, whose code is appended to `area`. Returns where the way into the function
// starts there.
struct probe_places {
    uint64_t area, entry, hook;
    uint64_t entrance; // where that of the trampolines is stored
};
size_t probe_assemble(struct bytes *area, const struct probe_places *places,
                      const struct displaced_code *displaced);
void jump_assemble(uint8_t jump[WIRE_JUMP_BYTES], uint64_t entry, uint64_t destination);
// Visits the branches in a module's code that can lead from one function into another.
void far_branches_visit(const uint8_t *code, size_t size, uint64_t address,
                        void (*visit)(void *context, uint64_t from, uint64_t to), void *context);
// As setjmp and its like do.
bool displaced_code_takes_return_address(const struct displaced_code *displaced);

// Where a stopped thread is.
struct thread_place {
    uint64_t registers[32]; // by DWARF number
    uint64_t resumes_at[2]; // the same, unless a system call may be made again
    int64_t call;           // the system call that it is in or has just made, or -1
    uint64_t second_argument;
    bool was_blocked; // in that call
};

struct thread_place thread_place_of(const struct stopped_thread *thread);

// A call that a stopped thread is to make. If nobody attends to it, the thread then goes on by
// itself as after a signal handler.
struct diversion {
    uint64_t code; // where diversion_code() lies
    uint64_t errno_function, function, arguments[6];
    uint64_t stack_top, signal_mask;
    const void *vectors; // as `diversion_vector_note` gave them
    size_t vector_bytes;
};

extern const uintptr_t diversion_vector_note;
const void *diversion_code(size_t *bytes);
// Gives the registers for the call, and what the stack must hold from their stack pointer on.
struct user_regs_struct diversion_prepare(const struct diversion *diversion,
                                          const struct stopped_thread *thread, struct bytes *stack,
                                          uint64_t *stack_start);
// For a thread that has stopped at a system call. If that is the end of the diversion, gives the
// outcome, and changes the registers so that the call is put off.
bool diversion_take_result(const struct diversion *diversion, struct user_regs_struct *registers,
                           uint64_t *result, int *error);

// DWARF's number for the register of the nth integer or real argument, or -1 for the stack.
int argument_register(bool is_real, int index);
