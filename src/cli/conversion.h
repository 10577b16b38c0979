// What the commands that turn one file into another share.
#pragma once

#include "base/new_file.h"
#include "cli/options.h"

// Parses the arguments, and checks that there is one input and an output other than it. False
// means exit with `*status`.
bool conversion_parse(const struct syntax *syntax, int argc, char **argv, const char **input,
                      const char *const *output, int *status);

// `convert` writes the stream and closes it. The file appears only if that succeeds. Says what went
// wrong, and returns the exit status.
typedef bool converter(void *context, FILE *stream, struct error *error);
int conversion_run(const char *output, converter *convert, void *context);
