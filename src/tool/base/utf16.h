// Turns UTF-16 into UTF-8. Half a surrogate pair becomes U+FFFD.
#pragma once

#include "base/memory.h"

#include <stdint.h>

// Writes what that unit completes, at most 6 bytes, and returns their end. `high_surrogate` starts
// as 0, and carries the first half of a pair to the next call.
uint8_t *utf16_put_unit(uint8_t *out, uint32_t *high_surrogate, uint32_t unit);
// From little-endian units, which need not be aligned.
MEMORY_NEW_BLOCK char *utf16_to_utf8(const void *units, size_t count);
