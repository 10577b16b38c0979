// What the runtime needs of the processor. Every folder under arch/ has this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The kernel's name for the clock source that arch_ticks() reads.
#define ARCH_CLOCK_SOURCE "tsc"

static inline uint64_t arch_ticks(void) {
    return __builtin_ia32_rdtsc();
}

// Keeps a later arch_ticks() from running ahead of the loads before it. An event needs that if its
// time must order it after another thread's event that it depends on.
static inline void arch_wait_for_loads(void) {
    __asm__ volatile("lfence" : : : "memory");
}

// The word at `offset` from the thread pointer.
static inline void *arch_thread_word(intptr_t offset) {
    void *word;
    __asm__ volatile("mov %%fs:(%1), %0" : "=r"(word) : "r"(offset) : "memory");
    return word;
}

static inline char *arch_thread_pointer(void) {
    return arch_thread_word(0);
}

// Compare-and-swap with release order that is atomic against the thread's own signal handlers,
// which is all that a word with one writer needs. Without the lock prefix it takes a few cycles.
static inline bool arch_local_swap(uint64_t *word, uint64_t expected, uint64_t desired) {
    bool swapped;
    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(swapped), "+m"(*word), "+a"(expected)
                     : "r"(desired)
                     : "memory");
    return swapped;
}

static inline void arch_prefetch_for_write(const void *address) {
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
}
