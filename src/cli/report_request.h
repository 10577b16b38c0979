// The command line of weft report.
#pragma once

#include "cli/options.h"
#include "cli/reports/report.h"

struct report_kind {
    const char *name;
    void (*run)(struct report *report);
    const char *purpose;
    const char *const *tables; // that CSV can show, the usual one first
    unsigned takes;
};

struct request {
    const struct report_kind *kind;
    struct report report;
    struct words threads, suppression_files;
    enum format format;
    const char *table, *pool;
    int order, tree, heap_order; // -1 if not given
    double least_share;          // likewise
};

// NULL if there is none.
const struct report_kind *report_kind_named(const char *name, struct error *error);
// Runs the report, and closes its document.
void report_write(struct report *report, const struct report_kind *kind);

// False means exit with `*status`. Release the request either way.
bool report_request_parse(struct request *request, int argc, char **argv, int *status);
void report_request_release(struct request *request);
