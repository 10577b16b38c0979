// Why the runtime did not report from inside a program. "" is no fault.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For one that has ended without a word.
const char *untraced_in_silence(bool is_attached);
// `program` is a path, or a name to look for on PATH. `flags` is enum wire_launch_flag.
const char *untraced_reason(const char *program, uint32_t flags);
// The same from the file alone; NULL if that shows no obstacle to preloading.
const char *untraced_reason_in_file(const char *program);
