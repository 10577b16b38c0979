// What the runtime needs of the processor. x86_64/arch.h says what each part is for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ARCH_CLOCK_SOURCE "arch_sys_counter"

static inline uint64_t arch_ticks(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline void arch_wait_for_loads(void) {
    __asm__ volatile("dsb ishld\n\tisb" : : : "memory");
}

static inline char *arch_thread_pointer(void) {
    char *pointer;
    // Volatile, since a fiber may go on in another thread.
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline void *arch_thread_word(intptr_t offset) {
    return *(void *volatile *)(arch_thread_pointer() + offset);
}

// A signal between the load and the store makes the store fail.
static inline bool arch_local_swap(uint64_t *word, uint64_t expected, uint64_t desired) {
    uint64_t found;
    uint32_t failed;
    __asm__ volatile("1: ldxr %0, %2\n\t"
                     "cmp %0, %3\n\t"
                     "b.ne 2f\n\t"
                     "stlxr %w1, %4, %2\n\t"
                     "cbnz %w1, 1b\n"
                     "2:"
                     : "=&r"(found), "=&r"(failed), "+Q"(*word)
                     : "r"(expected), "r"(desired)
                     : "cc", "memory");
    return found == expected;
}

static inline void arch_prefetch_for_write(const void *address) {
    __builtin_prefetch(address, 1);
}
