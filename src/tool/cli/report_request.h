// The command line of weft report.
#pragma once

#include "cli/reading.h"
#include "reports/kinds.h"

struct report_request {
    const struct report_kind *kind;
    struct reading reading;
    struct words suppression_files;
    const char *pool;
    int order, tree, heap_order; // -1 if not given
    double least_share;          // likewise
};

// False means exit with `*status`. Release the request either way.
bool report_request_parse(struct report_request *request, int argc, char **argv, int *status);
void report_request_release(struct report_request *request);
