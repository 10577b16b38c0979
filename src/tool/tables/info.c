// Facts about the recording.
#include "base/memory.h"
#include "tables/table.h"

enum { USUAL_ROWS = 8 };

struct scan {
    const struct trace *trace;
    size_t index;
};

static uint64_t estimate_rows(const struct table *table, struct trace *trace) {
    (void)table, (void)trace;
    return USUAL_ROWS;
}

static void *open_scan(const struct table *table, struct table_source *source,
                       const struct table_bounds *bounds) {
    (void)table, (void)bounds;
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->trace = source->trace;
    return scan;
}

static const void *next_row(void *state) {
    struct scan *scan = state;
    return trace_info_row(scan->trace, scan->index++);
}

static const struct table_scanner scanner = {estimate_rows, open_scan, next_row, free, false};

static const struct table_column columns[] = {
    {"key", COLUMN_MEMBER(struct trace_info, key)},
    {"value", COLUMN_MEMBER(struct trace_info, value)},
};

const struct table info_table = {"info",   "facts and notes about the recording",
                                 columns,  COUNT_OF(columns),
                                 &scanner, TRACE_INFO};
