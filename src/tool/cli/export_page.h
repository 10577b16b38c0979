// weft export --format html: the viewer's page with a trace inside it.
#pragma once

#include "cli/conversion.h"
#include "cli/trace_choice.h"

#include <stdint.h>

struct page_request {
    const char *input, *output;
    int64_t from_ns, to_ns;            // 0 and INT64_MAX for all of it
    const struct trace_choice *choice; // but for the range above
    const char *const *source_folders; // ends with NULL; or NULL, to include no source
};

// Says what it did or what went wrong, and returns the exit status.
int export_page_run(const struct page_request *request, enum product product);
