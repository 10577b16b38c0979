#include "analysis/path/edges.h"
#include "analysis/path/preemption.h"
#include "analysis/sums.h"
#include "analysis/waits/futex_locks.h"
#include "analysis/waits/idleness.h"
#include "analysis/waits/io_stats.h"
#include "base/memory.h"
#include "tables/table.h"

// It is the row too, so that `idle` is worked out only for a query that asks.
struct scan {
    struct trace_wait wait;
    struct table_source *source;
    struct trace_rows *rows;
};

static void *open_waits(const struct table *table, struct table_source *source,
                        const struct table_bounds *bounds) {
    struct trace_filter filter = table_bounds_filter(bounds);
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->source = source;
    scan->rows = trace_rows_open(source->trace, table->stored_in, &filter);
    return scan;
}

static const void *next_wait(void *opened) {
    struct scan *scan = opened;
    const struct trace_wait *row = trace_rows_next(scan->rows);
    if (row)
        scan->wait = *row;
    return row ? scan : NULL;
}

static void close_waits(void *opened) {
    trace_rows_close(((struct scan *)opened)->rows);
    free(opened);
}

static struct value is_idle(const struct trace *trace, const void *row) {
    (void)trace;
    const struct scan *scan = row;
    struct table_source *source = scan->source;
    if (!source->wait_sites) {
        source->waits = wait_index_load(source->trace, &TRACE_EVERYTHING);
        source->wait_sites = wait_sites_find(&source->waits);
    }
    const struct trace_wait *wait = &scan->wait;
    size_t count = thread_waits_before(&source->waits.threads[wait->thread], wait->time_ns + 1);
    return value_integer(
        count && wait->dur_ns > 0 &&
        idleness_says_idle(idleness_of(source->trace), wait,
                           wait_sites_get(source->wait_sites, wait->thread, count - 1)));
}

static struct value next_cpu(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_wait *wait = row;
    return wait->ended && wait->origin != TRACE_WAIT_IS_CALL ? value_integer(wait->cpu)
                                                             : value_null();
}

static struct value wait_origin(const struct trace *trace, const void *row) {
    (void)trace;
    uint32_t origin = ((const struct trace_wait *)row)->origin;
    return value_text(origin == TRACE_WAIT_IS_CALL   ? "call"
                      : origin == TRACE_WAIT_IN_CALL ? "switch in call"
                                                     : "switch");
}

static struct value wakeup_time(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_wait *wait = row;
    int64_t blocked_ns = wait->preempted ? 0 : capped_duration(wait->dur_ns);
    return wait->woken ? value_integer(wait->time_ns + blocked_ns) : value_null();
}

// With what the locks' own records add to it.
static const struct slice_wait *wait_in_slice(const struct scan *scan, struct slice **slice) {
    struct table_source *source = scan->source;
    const struct trace_wait *row = &scan->wait;
    if (!source->slices)
        source->slices = slices_open(source->trace, true);
    *slice = slice_at(source->slices, row->time_ns + max_i64(capped_duration(row->dur_ns) - 1, 0));
    const struct slice_wait *wait = slice_wait_before(*slice, row->thread, row->time_ns + 1);
    return wait && wait->start_ns == row->time_ns && wait->is_preempted == (row->preempted != 0)
               ? wait
               : NULL;
}

static const char *kind_name(struct trace *trace, const struct slice_wait *wait) {
    bool may_be_lock = wait->kind == WAIT_FOR_FUTEX || wait->kind == WAIT_FOR_SEMAPHORE;
    if (wait_is_for_lock(trace, wait, &(struct edge){0}) ||
        (may_be_lock && futex_serves_as_lock(trace, wait->object)))
        return "lock";
    return wait->kind == WAIT_FOR_TIME                                     ? "sleep"
           : wait->kind == WAIT_FOR_CHILD || wait->kind == WAIT_FOR_THREAD ? "child"
           : wait->kind == WAIT_FOR_PAGE                                   ? "fault"
                                         : io_kind_name(wait->kind);
}

static struct value wait_kind(const struct trace *trace, const void *row) {
    (void)trace;
    const struct scan *scan = row;
    struct slice *slice;
    const struct slice_wait *wait = scan->wait.preempted ? NULL : wait_in_slice(scan, &slice);
    return value_text(wait ? kind_name(scan->source->trace, wait) : NULL);
}

static struct value wait_target(const struct trace *trace, const void *row) {
    (void)trace;
    const struct scan *scan = row;
    struct slice *slice;
    const struct slice_wait *wait = scan->wait.preempted ? NULL : wait_in_slice(scan, &slice);
    return value_text(wait ? target_of_wait(scan->source->slices, wait) : NULL);
}

static struct value preempting_thread(const struct trace *trace, const void *row) {
    (void)trace;
    const struct scan *scan = row;
    struct slice *slice;
    const struct slice_wait *wait = scan->wait.preempted ? wait_in_slice(scan, &slice) : NULL;
    return value_unless_zero(wait ? preemption_main_thread(scan->source->slices, slice, wait) : 0);
}

static const struct table_column waits_columns[] = {
    {"thread", COLUMN_MEMBER(struct trace_wait, thread), .role = ROLE_THREAD, .is_optional = true},
    {"start_ns", COLUMN_MEMBER(struct trace_wait, time_ns), .role = ROLE_TIME},
    {"dur_ns", COLUMN_MEMBER(struct trace_wait, dur_ns)},
    {"preempted", COLUMN_MEMBER(struct trace_wait, preempted)},
    {"stack", COLUMN_MEMBER(struct trace_wait, stack), .is_optional = true},
    {"waker", COLUMN_MEMBER(struct trace_wait, waker), .is_optional = true},
    {"complete", COLUMN_MEMBER(struct trace_wait, complete)},
    {"ended", COLUMN_MEMBER(struct trace_wait, ended)},
    {"cpu", VALUE_INTEGER, .compute = next_cpu},
    {"origin", VALUE_TEXT, .compute = wait_origin},
    {"woken_ns", VALUE_INTEGER, .compute = wakeup_time},
    {"idle", VALUE_INTEGER, .compute = is_idle},
    {"kind", VALUE_TEXT, .compute = wait_kind},
    {"target", VALUE_TEXT, .compute = wait_target},
    {"preempted_by", VALUE_INTEGER, .compute = preempting_thread},
};

static const struct table_scanner scanner = {table_count_stored_rows, open_waits, next_wait,
                                             close_waits, false};
const struct table waits_table = {
    "waits",       "time off the CPU, and the CPU on which the thread went on",
    waits_columns, COUNT_OF(waits_columns),
    &scanner,      TRACE_WAITS};
