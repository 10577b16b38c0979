// The reports that there are.
#pragma once

#include "reports/report.h"

// The options that only some reports have.
enum {
    TAKES_SORT = 1,
    TAKES_TREE = 2,
    TAKES_STACKS = 4,
    TAKES_BY = 8,
    TAKES_SUPPRESSIONS = 16,
    TAKES_CALLERS = 32
};

struct report_kind {
    const char *name;
    void (*run)(struct report *report);
    const char *purpose;
    const char *const *tables; // that CSV can show, the usual one first
    unsigned takes;
};

// The summary first. Ends with one whose name is NULL.
extern const struct report_kind report_kinds[];

// NULL if there is none.
const struct report_kind *report_kind_named(const char *name, struct error *error);
void report_write(struct report *report, const struct report_kind *kind);
