#pragma once

#include "convert/import.h"

// Writes a trace to `stream`, which it closes. "-" is standard input. Prints warnings.
bool input_import(const char *path, FILE *stream, const char *stream_name,
                  struct import_result *result, struct error *error);
