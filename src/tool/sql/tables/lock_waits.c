#include "analysis/waits/lock_waits.h"
#include "sql/list_scan.h"
#include "sql/table.h"

static void *open_waits(const struct sql_table *table, struct sql_source *source,
                        const struct sql_bounds *bounds) {
    (void)table;
    struct trace_filter filter = sql_bounds_filter(bounds);
    struct lock_waits waits = lock_waits_load(source->trace, &filter);
    return LIST_SCAN_OPEN(&waits, true);
}

static const struct sql_scanner scanner = {sql_count_stored_rows, open_waits, list_scan_next,
                                           list_scan_close, false};

static const struct sql_column columns[] = {
    {"thread", SQL_MEMBER(struct lock_wait, thread), .role = ROLE_THREAD, .is_optional = true},
    {"lock", SQL_MEMBER(struct lock_wait, lock)},
    {"start_ns", SQL_MEMBER(struct lock_wait, start_ns), .role = ROLE_TIME},
    {"dur_ns", SQL_MEMBER(struct lock_wait, dur_ns)},
    {"stack", SQL_MEMBER(struct lock_wait, stack), .is_optional = true},
    {"holder", SQL_MEMBER(struct lock_wait, holder), .is_optional = true},
    {"holder_stack", SQL_MEMBER(struct lock_wait, holder_stack), .is_optional = true},
    {"taken_at", SQL_MEMBER(struct lock_wait, taken_at), .is_optional = true},
    {"acquired", SQL_MEMBER(struct lock_wait, acquired)},
    {"name", SQL_MEMBER(struct lock_wait, name), .is_optional = true},
};

const struct sql_table sql_lock_waits = {"lock_waits", "waits for a lock, and who held it",
                                         columns,      COUNT_OF(columns),
                                         &scanner,     TRACE_LOCK_WAITS};
