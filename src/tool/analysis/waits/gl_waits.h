// The recorded calls of GL and Vulkan that lasted long enough to have blocked.
#pragma once

#include "trace/reader.h"

struct gl_waits {
    struct gl_stretch {
        uint32_t thread;
        int64_t start_ns, end_ns;
    } * items; // by thread and time; release with ARRAY_FREE()
    size_t count, capacity;
};

struct gl_waits gl_waits_load(struct trace *trace);
// Whether the wait began inside one.
bool gl_waits_has(const struct gl_waits *calls, const struct trace_wait *wait);
