#include "analysis/waits/lock_waits.h"
#include "tables/list_scan.h"
#include "tables/table.h"

static void *open_waits(const struct table *table, struct table_source *source,
                        const struct table_bounds *bounds) {
    (void)table;
    struct trace_filter filter = table_bounds_filter(bounds);
    struct lock_waits waits = lock_waits_load(source->trace, &filter);
    return LIST_SCAN_OPEN(&waits, true);
}

static const struct table_scanner scanner = {table_count_stored_rows, open_waits, list_scan_next,
                                             list_scan_close, false};

static const struct table_column columns[] = {
    {"thread", COLUMN_MEMBER(struct lock_wait, thread), .role = ROLE_THREAD, .is_optional = true},
    {"lock", COLUMN_MEMBER(struct lock_wait, lock)},
    {"start_ns", COLUMN_MEMBER(struct lock_wait, start_ns), .role = ROLE_TIME},
    {"dur_ns", COLUMN_MEMBER(struct lock_wait, dur_ns)},
    {"stack", COLUMN_MEMBER(struct lock_wait, stack), .is_optional = true},
    {"holder", COLUMN_MEMBER(struct lock_wait, holder), .is_optional = true},
    {"holder_stack", COLUMN_MEMBER(struct lock_wait, holder_stack), .is_optional = true},
    {"taken_at", COLUMN_MEMBER(struct lock_wait, taken_at), .is_optional = true},
    {"acquired", COLUMN_MEMBER(struct lock_wait, acquired)},
    {"name", COLUMN_MEMBER(struct lock_wait, name), .is_optional = true},
};

const struct table lock_waits_table = {"lock_waits", "waits for a lock, and who held it",
                                       columns,      COUNT_OF(columns),
                                       &scanner,     TRACE_LOCK_WAITS};
