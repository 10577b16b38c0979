// What a call of GL or Vulkan amounts to.
#pragma once

#include "trace/reader.h"

enum gl_upload { UPLOADS_NOTHING, UPLOADS_BUFFER, UPLOADS_MAPPING, UPLOADS_IMAGE };

enum graphics_wait { WAITS_FOR_NOTHING, WAITS_FOR_GPU, WAITS_FOR_DISPLAY };

// What the name tells.
struct gl_function {
    bool is_graphics, is_draw;
    enum trace_gpu_api api;
    enum graphics_wait wait;
    enum gl_upload upload;
    const char *stall; // why it makes the CPU wait, or NULL
};

struct gl_function gl_function_named(const char *name);
// By the arguments alone, so without the padding of rows.
uint64_t gl_uploaded_bytes(const struct trace *trace, const struct trace_call *call,
                           enum gl_upload upload);

// gl_function_named() for each of a trace's sites, worked out at first use. Zero-initialised it is
// empty; release `items` with free().
struct gl_functions {
    struct known_gl_function {
        bool is_known;
        struct gl_function function;
    } * items;
};

const struct gl_function *gl_function_of_site(struct gl_functions *functions,
                                              const struct trace *trace, uint32_t site);
