// A program that is built without unwind tables, but with -g, has its rules only in .debug_frame.
#pragma once

#include "base/bytes.h"

// `frames` holds an .eh_frame, or nothing. Appends that section's entries to it, in its form.
void frames_append_debug_frame(struct bytes *frames, const uint8_t *section, size_t size);
