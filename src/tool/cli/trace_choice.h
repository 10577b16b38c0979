// The part of a trace that an export takes.
#pragma once

#include "cli/input.h"
#include "cli/options.h"

struct trace_choice {
    struct time_range range;
    struct words threads, processes;
};

// As input_prepare(), of a cut that has only that.
bool trace_choice_prepare(struct input *input, const char *path, const struct trace_choice *choice);
