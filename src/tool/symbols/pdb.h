// PDB files, through dbghelp. It serves one thread at a time and can take seconds, so only the
// thread that names may open and ask. Any may close.
#pragma once

#include "symbols/debug_frames.h"
#include "symbols/pe_file.h"

// `file` ran as `path`, and must outlive the result. The PDB is looked for beside it, where the
// linker put it, and on _NT_SYMBOL_PATH.
struct debug_source pdb_open(const struct pe_file *file, const char *path);

// A name of Microsoft's C++ scheme as a PDB would give it, to be freed, or NULL.
char *pdb_undecorated(const char *name);
