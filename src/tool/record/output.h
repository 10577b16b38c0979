// The trace file. An existing one stays as it is until the program has really started, and is then
// kept as FILE.old. Only for the main thread.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output;

// Refuses a file that is no trace. Close `*file` first, then this.
struct output *output_open(const char *path, FILE **file, struct error *error);
void output_commit(struct output *output);

struct output_fate {
    char *path;   // where the trace is, or NULL; release with free()
    char *notice; // a line for the user, or NULL; likewise
};

// Without a commit, it leaves all as it found it. With one, it writes the trace again if it has
// lost its name. False if it is gone or spoilt all the same.
bool output_close(struct output *output, struct output_fate *fate, struct error *error);
