// Files by their paths in UTF-8.
#pragma once

#include "base/memory.h"

#include <wchar.h>

// With backslashes. To be freed.
MEMORY_NEW_BLOCK wchar_t *wide_path_of(const char *path);
// To be freed.
MEMORY_NEW_BLOCK char *utf8_of(const wchar_t *text);
// A descriptor for reading, beside which others may write, rename and delete the file. Or -1.
int open_without_locking(const char *path);
