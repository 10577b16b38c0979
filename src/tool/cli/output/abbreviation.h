#pragma once

#include "base/memory.h"

// A copy of printable text that fits in `columns`, with an ellipsis for each part left out. The
// arguments of templates go first, since the end of a C++ name tells the most. Release with free().
MEMORY_NEW_BLOCK char *abbreviate(const char *printable, size_t columns);
