// The tables with one row per id, which the reader holds in memory.
#include "analysis/endings.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "sql/table.h"

struct scan {
    const struct trace *trace;
    enum trace_table table;
    int64_t next_id, last_id;
};

static uint64_t count_ids(const struct sql_table *table, struct trace *trace) {
    return trace_last_id(trace, table->stored_in);
}

static void *open_ids(const struct sql_table *table, struct sql_source *source,
                      const struct sql_bounds *bounds) {
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    *scan = (struct scan){
        source->trace, table->stored_in, max_i64(1, bounds->of[ROLE_ID].least),
        min_i64(trace_last_id(source->trace, table->stored_in), bounds->of[ROLE_ID].most)};
    return scan;
}

// Each of these rows starts with its id, which is 0 if the row was lost.
static const uint32_t *find_row(const struct scan *scan, uint32_t id) {
    if (scan->table == TRACE_PROCESSES)
        return &trace_process(scan->trace, id)->id;
    if (scan->table == TRACE_THREADS)
        return &trace_thread(scan->trace, id)->id;
    return &trace_module(scan->trace, id)->id;
}

static const void *next_id(void *state) {
    struct scan *scan = state;
    while (scan->next_id <= scan->last_id) {
        const uint32_t *row = find_row(scan, (uint32_t)scan->next_id++);
        if (*row)
            return row;
    }
    return NULL;
}

static const struct sql_scanner scanner = {count_ids, open_ids, next_id, free, false};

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

static const struct sql_column process_columns[] = {
    {"process", SQL_MEMBER(struct trace_process, id), .role = ROLE_ID},
    {"pid", SQL_MEMBER(struct trace_process, pid)},
    {"parent", SQL_MEMBER(struct trace_process, parent), .is_optional = true},
    {"command", SQL_MEMBER(struct trace_process, command)},
    {"exit_code", VALUE_INTEGER, .compute = exit_code},
    {"signal", VALUE_INTEGER, .compute = fatal_signal},
    {"ending", VALUE_TEXT, .compute = ending},
    {"start_ns", SQL_MEMBER(struct trace_process, start_ns)},
    {"end_ns", SQL_MEMBER(struct trace_process, end_ns)},
    {"untraced", SQL_MEMBER(struct trace_process, untraced), .is_optional = true},
};

const struct sql_table sql_processes = {"processes",     "one row per program image",
                                        process_columns, COUNT_OF(process_columns),
                                        &scanner,        TRACE_PROCESSES};

static struct value is_fiber(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_thread *thread = row;
    return value_integer(thread->is_fiber && !thread->groups_of);
}

static const struct sql_column thread_columns[] = {
    {"thread", SQL_MEMBER(struct trace_thread, id), .role = ROLE_ID},
    {"process", SQL_MEMBER(struct trace_thread, process), .is_optional = true},
    {"tid", SQL_MEMBER(struct trace_thread, tid), .is_optional = true},
    {"name", SQL_MEMBER(struct trace_thread, name)},
    {"start_ns", SQL_MEMBER(struct trace_thread, start_ns)},
    {"end_ns", SQL_MEMBER(struct trace_thread, end_ns)},
    {"is_fiber", VALUE_INTEGER, .compute = is_fiber},
    {"groups_of", SQL_MEMBER(struct trace_thread, groups_of), .is_optional = true},
};

const struct sql_table sql_threads = {"threads",      "the threads and fibers of all processes",
                                      thread_columns, COUNT_OF(thread_columns),
                                      &scanner,       TRACE_THREADS};

static const struct sql_column module_columns[] = {
    {"id", SQL_MEMBER(struct trace_module, id), .role = ROLE_ID},
    {"module", SQL_MEMBER(struct trace_module, path)},
    {"build_id", SQL_MEMBER(struct trace_module, build_id), .is_optional = true},
};

const struct sql_table sql_modules = {"modules",      "the executables and libraries in stacks",
                                      module_columns, COUNT_OF(module_columns),
                                      &scanner,       TRACE_MODULES};
