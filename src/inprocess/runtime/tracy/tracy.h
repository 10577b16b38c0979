// What the files that define Tracy's C functions share.
#pragma once

#include "os_linkage.h"
#include "runtime/front.h"

// Weak, so that they give way to Tracy's in a program that has both.
#define WEFT_TRACY_API_ __attribute__((visibility("default"), nothrow)) OS_WEAK
#include "weft/compat/common/weft_tracy_functions.h"

// Defines ___tracy_emit_NAME for callers that were built with other parameters than the header's.
#define TRACY_EITHER_FORM(result, name, ...)                                                       \
    WEFT_TRACY_API_ result either_##name(__VA_ARGS__) __asm__("___tracy_emit_" #name);             \
    result either_##name(__VA_ARGS__)

// Bindings call without a test of their own.
static inline bool tracy_is_active(void) {
    return __atomic_load_n(&weft_active, __ATOMIC_RELAXED) != 0;
}

// Tracy's places are read-only, so their ids are cached here, by the addresses of their texts.
// Returns `wanted` itself if there is no room.
struct weft_site *tracy_cached_site(struct weft_site *wanted);

// Zeroed memory that is mapped at its first use, or NULL.
void *tracy_table(void **table, size_t bytes);

// Objects for which Tracy would call malloc. Each starts with a word that is not 0 while in use.
struct tracy_pool {
    void *memory;
    uint32_t object_bytes, capacity, used, next;
};

// NULL if all are in use.
void *tracy_pool_take(struct tracy_pool *pool);
void tracy_pool_give(struct tracy_pool *pool, void *object);

// Copies a text that need not end with NUL. False if it was cut.
bool tracy_copy_text(char *to, size_t room, const char *text, size_t size);
