// Why the runtime did not report from inside a program.
#pragma once

#include <stdint.h>

#define UNTRACED_FOR_UNKNOWN_REASON                                                                \
    "it did not join: it may be static or setuid, be short of address space, or have died early"
#define UNTRACED_WHILE_ATTACHED "it was started by a process that weft had only attached to"

// `program` is a path, or a name to look for on PATH. `flags` is enum wire_launch_flag.
const char *untraced_reason(const char *program, uint32_t flags);
// The same from the file alone; NULL if that shows no obstacle to preloading.
const char *untraced_reason_in_file(const char *program);
