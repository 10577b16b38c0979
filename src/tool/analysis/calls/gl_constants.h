// The names of GL's, EGL's and Vulkan's constants, generated from the Khronos registry.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct gl_constant {
    const char *group; // as the registry names it; "" for any GL enum, and "EGL"
    uint32_t value;
    const char *name;
};

// Sorted by group and value.
struct gl_constants {
    const struct gl_constant *rows;
    size_t count;
};

extern const struct gl_constants gl_constants;
