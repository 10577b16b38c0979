// weft export --format parquet.
#pragma once

#include "cli/trace_choice.h"

// `paths` ends with NULL, and may have folders of traces. Returns the exit status.
int export_parquet_run(char *const *paths, const struct trace_choice *choice, const char *folder);
