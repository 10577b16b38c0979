#pragma once

#include "symbols/pe_file.h"
#include "symbols/symbolizer.h"

// `file` ran as `path`, and must outlive it. Its DWARF is used only if it was read whole.
struct symbolizer *symbolizer_open_pe(const struct pe_file *file, const char *path);
