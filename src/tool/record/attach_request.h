// The running processes that a recording takes, instead of starting a command.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct attach_request {
    ARRAY(uint32_t) pids; // each once
    bool omits_children;
    const char *cgroup, *unit; // as the user wrote it, or NULL
    bool is_all;
};

// Whether the kernel is to watch each CPU, and not each thread.
static inline bool attach_request_is_cpu_wide(const struct attach_request *request) {
    return request->cgroup || request->unit || request->is_all;
}

// False if a command is run.
static inline bool attach_request_is_made(const struct attach_request *request) {
    return request->pids.count || attach_request_is_cpu_wide(request);
}
