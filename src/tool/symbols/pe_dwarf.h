// The DWARF that MinGW and clang put into Windows files.
#pragma once

#include "symbols/debug_frames.h"
#include "symbols/pe_file.h"

// Whether it has any. `file` must have been read with its code.
bool pe_has_dwarf(const struct pe_file *file);
// For RVAs. `file` must have been read whole, and is not needed afterwards.
struct debug_source pe_dwarf_open(const struct pe_file *file);
