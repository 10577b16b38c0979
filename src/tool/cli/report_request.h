// The command line of weft report.
#pragma once

#include "cli/frame_options.h"
#include "cli/moment.h"
#include "reports/kinds.h"

struct report_request {
    const struct report_kind *kind;
    struct report report;
    struct words threads, suppression_files;
    struct frame_options frames;
    struct time_range range; // what the report's filter does not have
    enum format format;
    const char *table, *pool;
    int order, tree, heap_order; // -1 if not given
    double least_share;          // likewise
};

// False means exit with `*status`. Release the request either way.
bool report_request_parse(struct report_request *request, int argc, char **argv, int *status);
void report_request_release(struct report_request *request);

// Sets the filter's threads, which are to be freed either way. Tells the user of a name that none
// has.
bool report_select_threads(struct report *report, const struct words *names);
