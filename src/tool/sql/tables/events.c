// The tables that show the rows of one table of events as they are stored.
#include "analysis/calls/call_stats.h"
#include "analysis/calls/call_text.h"
#include "analysis/sums.h"
#include "sql/table.h"
#include "trace/range.h"

static void *open_events(const struct sql_table *table, struct sql_source *source,
                         const struct sql_bounds *bounds) {
    struct trace_filter filter = sql_bounds_filter(bounds);
    if (bounds->of[ROLE_END].least <= filter.from_ns)
        return trace_rows_open(source->trace, table->stored_in, &filter);
    filter.from_ns = bounds->of[ROLE_END].least - 1;
    return trace_rows_open_touching(source->trace, table->stored_in, &filter);
}

static const void *next_event(void *scan) {
    return trace_rows_next(scan);
}

static void close_events(void *scan) {
    trace_rows_close(scan);
}

static const struct sql_scanner scanner = {sql_count_stored_rows, open_events, next_event,
                                           close_events, false};

#define THREAD_COLUMN                                                                              \
    { "thread", SQL_MEMBER(struct trace_event, thread), .role = ROLE_THREAD, .is_optional = true }
#define TIME_COLUMN(name)                                                                          \
    { name, SQL_MEMBER(struct trace_event, time_ns), .role = ROLE_TIME }
#define EVENT_TABLE(name, purpose, stored_in)                                                      \
    const struct sql_table sql_##name = {                                                          \
        #name, purpose, name##_columns, COUNT_OF(name##_columns), &scanner, stored_in}

static struct value counter_name(const struct trace *trace, const void *row) {
    return value_text(trace_site(trace, ((const struct trace_counter *)row)->site)->name);
}

static const struct sql_column counters_columns[] = {
    {"name", VALUE_TEXT, .compute = counter_name},
    TIME_COLUMN("time_ns"),
    {"value", SQL_MEMBER(struct trace_counter, value)},
    THREAD_COLUMN,
};
EVENT_TABLE(counters, "each value that a counter was given", TRACE_COUNTERS);

static const struct sql_column messages_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
    {"text", SQL_MEMBER(struct trace_message, text)},
    {"stack", SQL_MEMBER(struct trace_message, stack), .is_optional = true},
};
EVENT_TABLE(messages, "what the program logged", TRACE_MESSAGES);

static const struct sql_column fiber_runs_columns[] = {
    THREAD_COLUMN,
    {"fiber", SQL_MEMBER(struct trace_fiber_run, fiber), .is_optional = true},
    TIME_COLUMN("start_ns"),
    {"dur_ns", SQL_MEMBER(struct trace_fiber_run, dur_ns)},
    {"id", VALUE_INTEGER, SQL_BITS(struct trace_fiber_run, id)},
    {"is_first", SQL_MEMBER(struct trace_fiber_run, is_first)},
};
EVENT_TABLE(fiber_runs, "when a thread ran a fiber", TRACE_FIBER_RUNS);

static struct value span_name(const struct trace *trace, const void *row) {
    return value_text(trace_site(trace, ((const struct trace_span *)row)->site)->name);
}

static const struct sql_column spans_columns[] = {
    THREAD_COLUMN,
    {"name", VALUE_TEXT, .compute = span_name},
    TIME_COLUMN("start_ns"),
    {"dur_ns", SQL_MEMBER(struct trace_span, dur_ns)},
    {"id", VALUE_INTEGER, SQL_BITS(struct trace_span, id)},
    {"ended", SQL_MEMBER(struct trace_span, ended)},
    {"end_thread", SQL_MEMBER(struct trace_span, end_thread), .is_optional = true},
    {"text", SQL_MEMBER(struct trace_span, text), .is_optional = true},
};
EVENT_TABLE(spans, "work that may end on another thread than it began on", TRACE_SPANS);

static const struct sql_column samples_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
    {"stack", SQL_MEMBER(struct trace_sample, stack), .is_optional = true},
    {"complete", SQL_MEMBER(struct trace_sample, complete)},
    {"in_kernel", SQL_MEMBER(struct trace_sample, in_kernel)},
    {"weight_ns", SQL_MEMBER(struct trace_sample, weight_ns)},
    {"by_timer", SQL_MEMBER(struct trace_sample, by_timer)},
};
EVENT_TABLE(samples, "where threads were while on a CPU", TRACE_SAMPLES);

static const struct sql_column unsampled_time_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
    {"kernel_ns", SQL_MEMBER(struct trace_unsampled_time, kernel_ns)},
};
EVENT_TABLE(unsampled_time, "CPU time in the kernel that could not be sampled",
            TRACE_UNSAMPLED_TIME);

static struct value call_name(const struct trace *trace, const void *row) {
    return value_text(trace_site(trace, ((const struct trace_call *)row)->site)->name);
}

static struct value call_arguments(const struct trace *trace, const void *row) {
    static __thread char text[CALL_TEXT_BYTES];
    return call_arguments_text(trace, row, text);
}

static struct value result_of_call(const struct trace *trace, const void *row) {
    static __thread char text[CALL_TEXT_BYTES];
    return call_result(trace, row, text);
}

static struct value own_time_of_call(const struct trace *trace, const void *row) {
    (void)trace;
    return value_integer(call_self_ns(row));
}

static struct value end_of_call(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_call *call = row;
    return value_integer(call->time_ns + capped_duration(call->dur_ns));
}

static const struct sql_column calls_columns[] = {
    THREAD_COLUMN,
    {"name", VALUE_TEXT, .compute = call_name},
    TIME_COLUMN("start_ns"),
    {"dur_ns", SQL_MEMBER(struct trace_call, dur_ns)},
    {"depth", SQL_MEMBER(struct trace_call, depth)},
    {"args", VALUE_TEXT, .compute = call_arguments},
    {"result", VALUE_INTEGER, .compute = result_of_call},
    {"stack", SQL_MEMBER(struct trace_call, stack), .is_optional = true},
    {"self_ns", VALUE_INTEGER, .compute = own_time_of_call},
    {"ended", SQL_MEMBER(struct trace_call, ended)},
    {"end_ns", VALUE_INTEGER, .compute = end_of_call, .role = ROLE_END},
};
EVENT_TABLE(calls, "library and GL calls", TRACE_CALLS);

static struct value gpu_zone_name(const struct trace *trace, const void *row) {
    return value_text(trace_site(trace, ((const struct trace_gpu_zone *)row)->site)->name);
}

static struct value gpu_zone_kind(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(gpu_kind_name(((const struct trace_gpu_zone *)row)->kind));
}

static const struct sql_column gpu_zones_columns[] = {
    {"context", SQL_MEMBER(struct trace_gpu_zone, context)},
    {"name", VALUE_TEXT, .compute = gpu_zone_name},
    TIME_COLUMN("start_ns"),
    {"dur_ns", SQL_MEMBER(struct trace_gpu_zone, dur_ns)},
    {"kind", VALUE_TEXT, .compute = gpu_zone_kind},
    {"depth", SQL_MEMBER(struct trace_gpu_zone, depth)},
    THREAD_COLUMN,
};
EVENT_TABLE(gpu_zones, "the GPU's time for frames, debug groups, draw calls and marked zones",
            TRACE_GPU_ZONES);

static const struct sql_column loads_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
    {"path", SQL_MEMBER(struct trace_load, path)},
};
EVENT_TABLE(loads, "each executable and library as it was mapped, while sampling", TRACE_LOADS);

static struct value stalled_zone(const struct trace *trace, const void *row) {
    uint32_t site = ((const struct trace_stall *)row)->site;
    return site ? value_text(trace_site(trace, site)->name) : value_null();
}

static const struct sql_column stalls_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("start_ns"),
    {"dur_ns", SQL_MEMBER(struct trace_stall, dur_ns)},
    {"zone", VALUE_TEXT, .compute = stalled_zone},
};
EVENT_TABLE(stalls, "when a thread had to wait for the recorder", TRACE_STALLS);

static const struct sql_column losses_columns[] = {
    {"kind", SQL_MEMBER(struct trace_loss, kind)},
    {"count", SQL_MEMBER(struct trace_loss, count)},
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
};
EVENT_TABLE(losses, "everything that was dropped; empty if nothing was", TRACE_LOSSES);
