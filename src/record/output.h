// The trace file. An existing one stays as it is until the program has really started.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output;

// What is written to `*file` is held back until output_commit(). Close the file first, then this.
struct output *output_open(const char *path, FILE **file, struct error *error);
void output_commit(struct output *output);
// Without a commit, it also removes the file if it made it.
void output_close(struct output *output);
