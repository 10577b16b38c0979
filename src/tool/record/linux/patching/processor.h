// What patching needs of a processor. The folder that is named after each provides it.
#pragma once

#include "base/bytes.h"
#include "base/map.h"
#include "record/linux/stopping.h"
#include "symbols/elf/elf_functions.h"
#include "wire/probes.h"

extern const uint16_t processor_elf_machine;
// How far a patch may lie from any part of its module.
extern const uint64_t processor_reach;

// The whole instructions at the start of a function that a jump takes the place of, and with them
// all of a loop that leads back there.
struct displaced_code {
    uint8_t bytes[144];
    uint8_t length;
    uint8_t kept;      // how many stay ahead of the jump, as indirect calls must land on them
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

struct wire_jump jump_assemble(uint64_t start, const struct displaced_code *displaced,
                               uint64_t destination);

struct mark_place {
    uint64_t address, hook;
    uint64_t words; // where an address just past the mark is stored, and then the hook
};

struct probe_places {
    uint64_t area, start;
    uint64_t hook;      // of the function that starts there, or 0
    uint64_t entrances; // where the struct wire_entrances is stored
    struct wire_entrances stored;
    const struct mark_place *marks; // among the displaced instructions
    size_t mark_count;
};

// Appends what a probe's jump leads to. Returns the address of the way into the function.
uint64_t probe_assemble(struct bytes *area, const struct probe_places *places,
                        const struct displaced_code *displaced);
// As setjmp and its like do.
bool displaced_code_takes_return_address(const struct displaced_code *displaced);
// Whether a branch to that offset would miss the jump, or land within it.
bool displaced_code_is_entered_at(const struct displaced_code *displaced, uint64_t offset);

typedef void branch_visitor(void *context, uint64_t from, uint64_t to);
// Visits the branches in a module's code that can lead from one function into another.
void far_branches_visit(const uint8_t *code, size_t size, uint64_t address, branch_visitor *visit,
                        void *context);
// The same for where tables and pointers may lead, as far as that matters to marks.
void computed_targets_visit(const struct elf_file *file, const GElf_Phdr *text, const uint8_t *code,
                            branch_visitor *visit, void *context);

struct mark_search {
    uint64_t mark, lowest;      // nothing below the latter may be displaced
    struct elf_function around; // has no size if that is unknown
    struct map *entered;        // the addresses near it that those two visit; others may be added
};

// As displaced_code_find(), for instructions from `*start` on that include the mark's.
const char *displaced_code_find_at_mark(const struct elf_file *file,
                                        const struct mark_search *search, uint64_t *start,
                                        struct displaced_code *displaced);
// Visits its returns, and its jumps to other functions. False if its code is not understood.
bool function_exits_visit(const struct elf_file *file, const struct elf_function *function,
                          void (*visit)(void *context, uint64_t address, bool is_jump),
                          void *context);

// Where a stopped thread is.
struct thread_place {
    uint64_t registers[33]; // by DWARF number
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
    const void *vectors; // as diversion_vector_note() gave them
    size_t vector_bytes;
};

uintptr_t diversion_vector_note(void);
const void *diversion_code(size_t *bytes);
// Gives the registers for the call, and what the stack must hold from their stack pointer on.
struct user_regs_struct diversion_prepare(const struct diversion *diversion,
                                          const struct stopped_thread *thread, struct bytes *stack,
                                          uint64_t *stack_start);
// For a thread that has stopped at a system call. If that is the end of the diversion, gives the
// outcome, and puts the call off.
bool diversion_take_result(const struct diversion *diversion, uint32_t tid, uint64_t *result,
                           int *error);

// DWARF's number for the register of the nth integer or real argument, or -1 for the stack.
int argument_register(bool is_real, int index);
// Where a function finds it at its first instruction.
struct wire_operand return_address_operand(void);
// Of the register with that DWARF number, among those that the kernel saves at a trap.
size_t register_offset(unsigned number);

struct operand_text {
    struct wire_operand operand;
    const char *symbol; // whose address is to be added, or NULL
    size_t symbol_length;
};

// Reads one of a mark's, as the assembler has it. `parsed` must start without registers.
bool operand_parse(const char *text, struct operand_text *parsed);
