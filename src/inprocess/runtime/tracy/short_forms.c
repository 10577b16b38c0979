// Tracy 0.14's functions for memory, as weft's header names them.
#include "runtime/tracy/tracy.h"

#include "weft/compat/common/weft_tracy_memory.h"

void weft_tracy_short_alloc(const void *block, size_t size) {
    ___tracy_emit_memory_alloc(block, size, 0);
}

void weft_tracy_short_alloc_callstack(const void *block, size_t size, int32_t depth) {
    ___tracy_emit_memory_alloc_callstack(block, size, depth, 0);
}

void weft_tracy_short_alloc_named(const void *block, size_t size, const char *pool) {
    ___tracy_emit_memory_alloc_named(block, size, 0, pool);
}

void weft_tracy_short_alloc_callstack_named(const void *block, size_t size, int32_t depth,
                                            const char *pool) {
    ___tracy_emit_memory_alloc_callstack_named(block, size, depth, 0, pool);
}

void weft_tracy_short_free(const void *block) {
    ___tracy_emit_memory_free(block, 0);
}

void weft_tracy_short_free_callstack(const void *block, int32_t depth) {
    ___tracy_emit_memory_free_callstack(block, depth, 0);
}

void weft_tracy_short_free_named(const void *block, const char *pool) {
    ___tracy_emit_memory_free_named(block, 0, pool);
}

void weft_tracy_short_free_callstack_named(const void *block, int32_t depth, const char *pool) {
    ___tracy_emit_memory_free_callstack_named(block, depth, 0, pool);
}

void weft_tracy_short_discard(const char *pool) {
    ___tracy_emit_memory_discard(pool, 0);
}

void weft_tracy_short_discard_callstack(const char *pool, int32_t depth) {
    ___tracy_emit_memory_discard_callstack(pool, 0, depth);
}
