// What the commands that turn one file into another share.
#pragma once

#include "cli/options.h"

#include <stdio.h>

// Parses the arguments, and checks that there is one input and an output other than it. False
// means exit with `*status`.
bool conversion_parse(const struct syntax *syntax, int argc, char **argv, const char **input,
                      const char *const *output, int *status);

// Whether the output, or the FILE.old that it may push out, is the input.
bool conversion_would_replace(const char *input, const char *output);

// What is written, which decides what it may take the place of.
enum product {
    PRODUCT_TRACE,        // of a trace, which is kept as FILE.old
    PRODUCT_AMENDMENT,    // of the trace that it adds to, whose owner and permissions it gets
    PRODUCT_EXPORT,       // of an earlier export, as the caller has found it to be
    PRODUCT_FIRST_EXPORT, // of any file but a trace, which is kept as FILE.old
};

// `convert` writes the stream and closes it. The file appears only if that succeeds. Says what went
// wrong, and returns the exit status.
typedef bool converter(void *context, FILE *stream, struct error *error);
int conversion_run(const char *output, enum product product, converter *convert, void *context);
// "standard output" for "-".
const char *conversion_output_name(const char *output);
