// Buffers for work that is too common for a side stack, which costs two system calls.
//
// A holder is known by an address in its frame. One that a signal handler left by longjmp never
// gives its buffer back, and the next whose frame lies there takes it over.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SCRATCH_BYTES = 4096 + 64 };

struct scratch {
    alignas(64) char bytes[SCRATCH_BYTES];
    const void *holder;
};

// NULL if all are taken. Threads keep out of each other's way if they differ in `first`.
static inline struct scratch *scratch_take_from(struct scratch *pool, size_t count, size_t first,
                                                const void *holder) {
    for (size_t i = 0; i < count; i++) {
        struct scratch *scratch = &pool[(first + i) % count];
        const void *seen = NULL;
        // Acquire: pairs with scratch_give(), so the last holder is done with the bytes.
        if (__atomic_compare_exchange_n(&scratch->holder, &seen, holder, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED) ||
            seen == holder)
            return scratch;
    }
    return NULL;
}

static inline void scratch_give(struct scratch *scratch) {
    __atomic_store_n(&scratch->holder, NULL, __ATOMIC_RELEASE);
}

// From the runtime's own pool, which grows. NULL if it cannot. Keeps os_last_error().
struct scratch *scratch_take(const void *holder);
