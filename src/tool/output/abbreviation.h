#pragma once

#include "base/memory.h"

// A copy of printable text that fits in `columns`, with an ellipsis for each part left out. The
// arguments of templates go first, since the end of a C++ name tells the most. Release with free().
// The page follows the same rule in viewer/src/names.ts, and a browser test compares the two.
MEMORY_NEW_BLOCK char *abbreviate(const char *printable, size_t columns);
