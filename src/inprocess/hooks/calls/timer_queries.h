// The driver's own functions for timestamp queries, which weft calls past its hooks.
// Only on the thread on which their context is current.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GL_QUERY_BUFFER = 0x9192,
    GL_QUERY_BUFFER_BINDING = 0x9193,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8e28,
    GL_GPU_DISJOINT = 0x8fbb,
};

struct timer_queries {
    void (*generate)(int32_t count, uint32_t *ids);
    void (*remove)(int32_t count, const uint32_t *ids);
    void (*stamp)(uint32_t id, uint32_t target);
    void (*get_result)(uint32_t id, uint32_t what, uint64_t *value);
    void (*get_integer)(uint32_t what, int64_t *value);
    void (*bind_buffer)(uint32_t target, uint32_t buffer); // NULL without query buffers
    void (*get_flag)(uint32_t what, int32_t *value);       // NULL without GL_GPU_DISJOINT
    uint32_t bits;                                         // of a timestamp
    const char *renderer;
    bool is_software;
};

// For the current context. False if it has no timestamps. Causes no GL error.
__attribute__((visibility("hidden"))) bool timer_queries_find(struct timer_queries *queries,
                                                              bool is_egl);

// Each system's way to the driver's functions, or NULL.
typedef void *gl_lookup(const char *name);
__attribute__((visibility("hidden"))) gl_lookup *gl_find_lookup(bool is_egl);
