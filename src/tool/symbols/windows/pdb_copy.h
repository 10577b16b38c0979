// dbghelp keeps a module and its PDB open, and then the linker cannot write them. So it is given
// copies, in a temporary folder.
#pragma once

#include "symbols/pe_file.h"

// Zero-initialised there is none.
struct pdb_copy {
    char *folder, *module, *pdb; // paths
};

// Writes the module, with its PDB's folder left out so that the one beside it is found.
bool pdb_copy_create(struct pdb_copy *copy, const struct pe_file *file, const char *path);
// Puts the file at `path` there as its PDB. False also if that was written to meanwhile.
bool pdb_copy_fill(const struct pdb_copy *copy, const char *path);
// Whether the PDB is as long as its header says. Wine's dbghelp reads past the end of one that is
// not, and then frees and unmaps whatever it found there.
bool pdb_copy_is_whole(const struct pdb_copy *copy);
void pdb_copy_remove(struct pdb_copy *copy);

// As basename, but also without the drive of a path such as D:game.pdb.
const char *windows_file_name(const char *path);
