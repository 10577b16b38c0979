#pragma once

#include "base/memory.h"

#include <stdbool.h>

// By C++'s scheme or one of Rust's. Takes NULL too.
bool symbol_is_mangled(const char *name);
// The name as its source spells it, or else a copy. What follows an '@' is kept. To be freed.
MEMORY_NEW_BLOCK char *symbol_demangled(const char *name);
