#pragma once

#include "symbols/pe_file.h"
#include "symbols/symbolizer.h"

// `file` ran as `path`, and must outlive it.
struct symbolizer *symbolizer_open_pe(const struct pe_file *file, const char *path);
