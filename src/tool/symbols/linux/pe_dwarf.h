// The DWARF that MinGW and clang put into Windows files.
#pragma once

#include "symbols/pe_file.h"
#include "symbols/symbolizer.h"

// For RVAs. `file` must have been read whole, and is not needed afterwards.
struct symbolizer *symbolizer_open_pe_dwarf(const struct pe_file *file);
