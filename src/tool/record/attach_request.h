// The running processes that a recording takes, instead of starting a command.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct attach_request {
    ARRAY(uint32_t) pids; // each once; none if a command is run
    bool omits_children;
};
