// What the runtime needs of the calling thread, inline. It lies in the thread's environment block.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

// Windows has kept these since its first 64-bit release, and compilers rely on the block too.
enum {
    TEB_STACK_END = 0x08,
    TEB_STACK_LIMIT = 0x10,
    TEB_SELF = 0x30,
    TEB_LAST_ERROR = 0x68,
    TEB_TLS_SLOTS = 0x1480,
    TEB_MORE_TLS_SLOTS = 0x1780,
};

static inline void *os_thread_word(intptr_t offset) {
    void *word;
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

// That of GetLastError(). `errno` is never touched: the C runtime would allocate it anew for a
// thread that is ending, and never free it.
static inline int os_last_error(void) {
    return (int)(intptr_t)os_thread_word(TEB_LAST_ERROR);
}

static inline void os_set_last_error(int error) {
    __asm__ volatile("movl %0, %%gs:%c1" : : "r"(error), "i"(TEB_LAST_ERROR) : "memory");
}

// Windows checks the stack pointer against the bounds that it knows, and grows a stack by itself.
enum { OS_HAS_SIDE_STACKS = 0 };

// No code runs here before its module is bound.
static inline bool os_is_ready(void) {
    return true;
}

// Where the stack in use ends, if it holds that address; or 0. A change of fiber changes it.
static inline uint64_t os_stack_end(uint64_t address) {
    uint64_t end = (uintptr_t)os_thread_word(TEB_STACK_END);
    return address < end && address >= (uintptr_t)os_thread_word(TEB_STACK_LIMIT) ? end : 0;
}

// Of the next argument. So it is to Microsoft's compiler, while MinGW passes a copy's address.
static inline bool os_long_double_is_double(va_list *arguments) {
    va_list copy;
    va_copy(copy, *arguments);
    bool is_address = os_stack_end(va_arg(copy, uint64_t));
    va_end(copy);
    return !is_address;
}
