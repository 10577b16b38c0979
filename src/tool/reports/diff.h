// Prints a comparison.
#pragma once

#include "analysis/diff/comparison.h"
#include "reports/report.h"

// By kind, and ends with NULL.
extern const char *const diff_kind_names[];

struct diff_report {
    struct report report; // which has no trace
    const char *paths[SIDES];
    const struct comparison *comparison;
    double threshold;
};

void report_diff(struct diff_report *diff);
