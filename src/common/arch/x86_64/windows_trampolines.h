// The code between a caller and a hooked function in the calling convention of Windows.
//
// Its unwinder cannot be told of a return address that is not on the stack, so there are no
// landings as in arch/trampolines.h. The stub builds a frame, and copies the stack arguments.
#pragma once

#define ARCH_STUBS 32768
#define ARCH_STUB_BYTES 16
#define ARCH_HOOK_BYTES 64
// With those in registers, more than the 127 arguments that C promises. An even number.
#define ARCH_MOST_STACK_WORDS 124
// From the stub's stack pointer to its `struct arch_call`: the home area and the copies.
#define ARCH_OUTGOING_BYTES (8 * (4 + ARCH_MOST_STACK_WORDS))

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

// The Nth argument is in the Nth register of its kind.
enum { ARCH_INTEGER_ARGUMENTS = 4, ARCH_REAL_ARGUMENTS = 4, ARCH_ARGUMENTS_KEEP_POSITION = true };

struct hook;

struct arch_call {
    uint64_t reals[ARCH_REAL_ARGUMENTS]; // at a return only the first
    uint64_t result, second_result;
    uint64_t vectors[6][2]; // whole, for __vectorcall
    uint64_t padding;
    int64_t is_passed_on; // negative if the stub is to jump straight to the target
    struct hook *hook;
    uint64_t return_address;
    uint64_t integers[ARCH_INTEGER_ARGUMENTS]; // in the caller's home area
    uint64_t stack[];
};

// Stub N passes the Nth hook of `calls_hooks`.
extern const char arch_stubs[];

// What the stubs call. The first copies the stack arguments, sets `is_passed_on`, and returns where
// the call goes.
uint64_t calls_enter(struct arch_call *call);
void calls_leave(struct arch_call *call);
// The handler of a stub's frame, when an exception or a longjmp unwinds it.
int calls_unwind(void *exception, char *stack_pointer);
#endif
