// The labels of the recording.
#include "trace/labels.h"
#include "base/memory.h"
#include "tables/table.h"

enum { USUAL_ROWS = 2 };

struct row {
    const char *key, *value; // owned
    uint32_t process;
};

struct scan {
    const struct trace *trace;
    size_t index; // among the labels of the row's process
    struct row row;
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
    struct row *row = &scan->row;
    while (!trace_label(scan->trace, row->process, scan->index++, &label)) {
        if (row->process == trace_last_id(scan->trace, TRACE_PROCESSES))
            return NULL;
        row->process++;
        scan->index = 0;
    }
    free((char *)row->key);
    free((char *)row->value);
    row->key = string_copy_bytes(label.key, (size_t)label.key_length);
    row->value = string_copy_bytes(label.value, (size_t)label.value_length);
    return row;
}

static void close_scan(void *state) {
    struct scan *scan = state;
    free((char *)scan->row.key);
    free((char *)scan->row.value);
    free(scan);
}

static const struct table_scanner scanner = {estimate_rows, open_scan, next_row, close_scan, false};

static const struct table_column columns[] = {
    {"key", COLUMN_MEMBER(struct row, key)},
    {"value", COLUMN_MEMBER(struct row, value)},
    {"process", COLUMN_MEMBER(struct row, process), .is_optional = true},
};

const struct table labels_table = {
    "labels", "what record --label said", columns, COUNT_OF(columns), &scanner, TRACE_INFO};
