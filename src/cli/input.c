#include "cli/input.h"

#include "base/text.h"

#include <stdio.h>

struct trace *input_open(const char *path) {
    struct error error;
    struct trace *trace = trace_open(path, &error);
    if (!trace)
        text_say("%s", error.message);
    return trace;
}

void input_close(struct trace *trace) {
    fflush(stdout); // so that the warnings come last where both streams share a pipe
    const char *warning;
    for (size_t i = 0; (warning = trace_warning(trace, i)); i++)
        text_say("warning: %s", warning);
    trace_close(trace);
}
