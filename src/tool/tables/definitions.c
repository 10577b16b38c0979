// The tables with one row per id, which the reader holds in memory.
#include "analysis/endings.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "tables/table.h"

struct scan {
    const struct trace *trace;
    enum trace_table table;
    int64_t next_id, last_id;
};

static uint64_t count_ids(const struct table *table, struct trace *trace) {
    return trace_last_id(trace, table->stored_in);
}

static void *open_ids(const struct table *table, struct table_source *source,
                      const struct table_bounds *bounds) {
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    *scan = (struct scan){
        source->trace, table->stored_in, max_i64(1, bounds->of[ROLE_ID].least),
        min_i64(trace_last_id(source->trace, table->stored_in), bounds->of[ROLE_ID].most)};
    return scan;
}

static const void *next_id(void *state) {
    struct scan *scan = state;
    while (scan->next_id <= scan->last_id) {
        // A row starts with its id, which is 0 if the row was lost.
        const uint32_t *row = trace_definition(scan->trace, scan->table, (uint32_t)scan->next_id++);
        if (*row)
            return row;
    }
    return NULL;
}

const struct table_scanner definition_scanner = {count_ids, open_ids, next_id, free, false};

static struct value exit_code(const struct trace *trace, const void *row) {
    (void)trace;
    return ending_exit_code(row);
}

static struct value fatal_signal(const struct trace *trace, const void *row) {
    (void)trace;
    return ending_signal(row);
}

static struct value ending(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(ending_name(row));
}

static struct value host_name(const struct trace *trace, const void *row) {
    const struct trace_host *host =
        trace_definition(trace, TRACE_HOSTS, ((const struct trace_process *)row)->host);
    return value_unless_empty(host->name);
}

static const struct table_column process_columns[] = {
    {"process", COLUMN_MEMBER(struct trace_process, id), .role = ROLE_ID},
    {"pid", COLUMN_MEMBER(struct trace_process, pid)},
    {"parent", COLUMN_MEMBER(struct trace_process, parent), .is_optional = true},
    {"command", COLUMN_MEMBER(struct trace_process, command)},
    {"exit_code", VALUE_INTEGER, .compute = exit_code},
    {"signal", VALUE_INTEGER, .compute = fatal_signal},
    {"ending", VALUE_TEXT, .compute = ending},
    {"start_ns", COLUMN_MEMBER(struct trace_process, start_ns)},
    {"end_ns", COLUMN_MEMBER(struct trace_process, end_ns)},
    {"untraced", COLUMN_MEMBER(struct trace_process, untraced), .is_optional = true},
    {"host", VALUE_TEXT, .compute = host_name},
};

const struct table processes_table = {"processes",         "one row per program image",
                                      process_columns,     COUNT_OF(process_columns),
                                      &definition_scanner, TRACE_PROCESSES};

static struct value is_fiber(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_thread *thread = row;
    return value_integer(thread->is_fiber && !thread->groups_of);
}

static const struct table_column thread_columns[] = {
    {"thread", COLUMN_MEMBER(struct trace_thread, id), .role = ROLE_ID},
    {"process", COLUMN_MEMBER(struct trace_thread, process), .is_optional = true},
    {"tid", COLUMN_MEMBER(struct trace_thread, tid), .is_optional = true},
    {"name", COLUMN_MEMBER(struct trace_thread, name)},
    {"start_ns", COLUMN_MEMBER(struct trace_thread, start_ns)},
    {"end_ns", COLUMN_MEMBER(struct trace_thread, end_ns)},
    {"is_fiber", VALUE_INTEGER, .compute = is_fiber},
    {"groups_of", COLUMN_MEMBER(struct trace_thread, groups_of), .is_optional = true},
};

const struct table threads_table = {"threads",           "the threads and fibers of all processes",
                                    thread_columns,      COUNT_OF(thread_columns),
                                    &definition_scanner, TRACE_THREADS};

static const struct table_column module_columns[] = {
    {"id", COLUMN_MEMBER(struct trace_module, id), .role = ROLE_ID},
    {"module", COLUMN_MEMBER(struct trace_module, path)},
    {"build_id", COLUMN_MEMBER(struct trace_module, build_id), .is_optional = true},
    {"generated_by", COLUMN_MEMBER(struct trace_module, pid), .is_optional = true},
};

const struct table modules_table = {"modules",           "the executables and libraries in stacks",
                                    module_columns,      COUNT_OF(module_columns),
                                    &definition_scanner, TRACE_MODULES};
