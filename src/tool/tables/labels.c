// The labels of the recording.
#include "trace/labels.h"
#include "base/memory.h"
#include "tables/table.h"

enum { USUAL_ROWS = 2 };

struct scan {
    const struct trace *trace;
    size_t index;
    struct trace_info row; // which owns its key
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
    struct label label;
    if (!trace_label(scan->trace, scan->index++, &label))
        return NULL;
    free((char *)scan->row.key);
    scan->row =
        (struct trace_info){string_copy_bytes(label.key, (size_t)label.key_length), label.value};
    return &scan->row;
}

static void close_scan(void *state) {
    free((char *)((struct scan *)state)->row.key);
    free(state);
}

static const struct table_scanner scanner = {estimate_rows, open_scan, next_row, close_scan, false};

static const struct table_column columns[] = {
    {"key", COLUMN_MEMBER(struct trace_info, key)},
    {"value", COLUMN_MEMBER(struct trace_info, value)},
};

const struct table labels_table = {
    "labels", "what record --label said", columns, COUNT_OF(columns), &scanner, TRACE_INFO};
