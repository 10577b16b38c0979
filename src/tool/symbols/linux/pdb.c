// Only Windows has a reader of PDB files.
#include "symbols/pdb.h"

struct debug_source pdb_open(const struct pe_file *file, const char *path) {
    (void)file, (void)path;
    return (struct debug_source){0};
}

char *pdb_undecorated(const char *name) {
    (void)name;
    return NULL;
}
