#include "analysis/cpu/cpu_runs.h"
#include "base/numbers.h"
#include "tables/list_scan.h"
#include "tables/table.h"

static void *open_runs(const struct table *table, struct table_source *source,
                       const struct table_bounds *bounds) {
    (void)table;
    int64_t from_ns = max_i64(bounds->of[ROLE_TIME].least, bounds->of[ROLE_END].least);
    int64_t to_ns = min_i64(bounds->of[ROLE_TIME].most, bounds->of[ROLE_END].most);
    // A run that starts before one time and ends after a later one touches all in between.
    struct cpu_runs runs = cpu_runs_load(source->trace, min_i64(from_ns, to_ns), to_ns);
    return LIST_SCAN_OPEN(&runs, true);
}

static const struct table_scanner scanner = {table_count_stored_rows, open_runs, list_scan_next,
                                             list_scan_close, true};

static struct value cpu(const struct trace *trace, const void *row) {
    (void)trace;
    const struct cpu_run *run = row;
    return run->cpu == CPU_UNKNOWN ? value_null() : value_integer(run->cpu);
}

static struct value duration(const struct trace *trace, const void *row) {
    (void)trace;
    const struct cpu_run *run = row;
    return value_integer(run->end_ns - run->start_ns);
}

static const struct table_column columns[] = {
    {"cpu", VALUE_INTEGER, .compute = cpu},
    {"thread", COLUMN_MEMBER(struct cpu_run, thread), .is_optional = true},
    {"start_ns", COLUMN_MEMBER(struct cpu_run, start_ns), .role = ROLE_TIME},
    {"dur_ns", VALUE_INTEGER, .compute = duration},
    {"end_ns", COLUMN_MEMBER(struct cpu_run, end_ns), .role = ROLE_END},
    {"preempted", COLUMN_MEMBER(struct cpu_run, is_preempted)},
    {"displaced", COLUMN_MEMBER(struct cpu_run, displaced), .is_optional = true},
    {"displaced_by", COLUMN_MEMBER(struct cpu_run, displaced_by), .is_optional = true},
};

const struct table cpu_runs_table = {"cpu_runs", "each turn of a thread on a CPU, and who ended it",
                                     columns,    COUNT_OF(columns),
                                     &scanner,   TRACE_WAITS};
