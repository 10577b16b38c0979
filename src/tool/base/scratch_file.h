// Files that never appear.
#pragma once

#include "base/error.h"

#include <stdio.h>

// A file without a name, for reading and writing, in $TMPDIR or else /var/tmp or /tmp.
// fclose() removes it.
FILE *scratch_file_open(struct error *error);
// By which this process can open the descriptor's file again. Release with free().
char *descriptor_path(int descriptor);
