// Memory, locks and a table of handles for the Vulkan layer. None of them goes through the
// program's allocator or mutexes, which weft may be recording. Safe to call from any thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// Zeroed, or NULL.
void *object_allocate(size_t bytes);
void object_free(void *object); // takes NULL too
// Gives `*items` room for that many bytes, and keeps what it holds. False if there is no memory.
bool object_reserve(void *items, size_t bytes);

static inline bool lock_try(bool *lock) {
    return !__atomic_exchange_n(lock, true, __ATOMIC_ACQUIRE);
}

void lock_take(bool *lock);

static inline void lock_give(bool *lock) {
    __atomic_store_n(lock, false, __ATOMIC_RELEASE);
}

// The kinds of what is kept for a handle. A name's is that of its VkObjectType, after the others.
enum {
    KEPT_INSTANCE,
    KEPT_DEVICE,
    KEPT_SWAPCHAIN,
    KEPT_QUEUE,
    KEPT_POOL,
    KEPT_COMMANDS,
    KEPT_NAME
};

// NULL if there is none.
void *handles_find(uint32_t kind, uint64_t handle);
// Returns what the handle had. NULL removes it. If there is no memory, `object` itself comes back.
void *handles_swap(uint32_t kind, uint64_t handle, void *object);

#pragma GCC visibility pop
