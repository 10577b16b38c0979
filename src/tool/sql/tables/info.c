// Facts about the recording.
#include "base/memory.h"
#include "sql/table.h"

enum { USUAL_ROWS = 8 };

struct scan {
    const struct trace *trace;
    size_t index;
};

static uint64_t estimate_rows(const struct sql_table *table, struct trace *trace) {
    (void)table, (void)trace;
    return USUAL_ROWS;
}

static void *open_scan(const struct sql_table *table, struct sql_source *source,
                       const struct sql_bounds *bounds) {
    (void)table, (void)bounds;
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->trace = source->trace;
    return scan;
}

static const void *next_row(void *state) {
    struct scan *scan = state;
    return trace_info_row(scan->trace, scan->index++);
}

static const struct sql_scanner scanner = {estimate_rows, open_scan, next_row, free, false};

static const struct sql_column columns[] = {
    {"key", SQL_MEMBER(struct trace_info, key)},
    {"value", SQL_MEMBER(struct trace_info, value)},
};

const struct sql_table sql_info = {"info",   "facts and notes about the recording",
                                   columns,  COUNT_OF(columns),
                                   &scanner, TRACE_INFO};
