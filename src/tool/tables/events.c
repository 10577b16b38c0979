// The scan of a table of events, and the tables that show its rows with other columns than the
// default ones.
#include "analysis/calls/call_stats.h"
#include "analysis/calls/call_text.h"
#include "analysis/sums.h"
#include "tables/table.h"
#include "trace/range.h"

static void *open_events(const struct table *table, struct table_source *source,
                         const struct table_bounds *bounds) {
    struct trace_filter filter = table_bounds_filter(bounds);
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

const struct table_scanner event_scanner = {table_count_stored_rows, open_events, next_event,
                                            close_events, false};

#define THREAD_COLUMN                                                                              \
    {                                                                                              \
        "thread", COLUMN_MEMBER(struct trace_event, thread), .role = ROLE_THREAD,                  \
                                                             .is_optional = true                   \
    }
#define TIME_COLUMN(name)                                                                          \
    { name, COLUMN_MEMBER(struct trace_event, time_ns), .role = ROLE_TIME }
#define NAME_COLUMN(row_type)                                                                      \
    { "name", VALUE_TEXT, STORED_SITE, .offset = offsetof(row_type, site) }
#define EVENT_TABLE(name, purpose, stored_in)                                                      \
    const struct table name##_table = {                                                            \
        #name, purpose, name##_columns, COUNT_OF(name##_columns), &event_scanner, stored_in}

static const struct table_column counters_columns[] = {
    NAME_COLUMN(struct trace_counter),
    TIME_COLUMN("time_ns"),
    {"value", COLUMN_MEMBER(struct trace_counter, value)},
    THREAD_COLUMN,
};
EVENT_TABLE(counters, "each value that a counter was given", TRACE_COUNTERS);

static struct value cpu_of_sample(const struct trace *trace, const void *row) {
    (void)trace;
    uint32_t cpu_plus_1 = ((const struct trace_sample *)row)->cpu_plus_1;
    return cpu_plus_1 ? value_integer(cpu_plus_1 - 1) : value_null();
}

static const struct table_column samples_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
    {"stack", COLUMN_MEMBER(struct trace_sample, stack), .is_optional = true},
    {"complete", COLUMN_MEMBER(struct trace_sample, complete)},
    {"in_kernel", COLUMN_MEMBER(struct trace_sample, in_kernel)},
    {"weight_ns", COLUMN_MEMBER(struct trace_sample, weight_ns)},
    {"by_timer", COLUMN_MEMBER(struct trace_sample, by_timer)},
    {"cpu", VALUE_INTEGER, .compute = cpu_of_sample},
    {"event", VALUE_TEXT, STORED_SITE, offsetof(struct trace_sample, event), .is_optional = true},
    {"event_count", COLUMN_MEMBER(struct trace_sample, event_count), .is_optional = true},
};
EVENT_TABLE(samples, "where threads were while on a CPU", TRACE_SAMPLES);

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

static const struct table_column calls_columns[] = {
    THREAD_COLUMN,
    NAME_COLUMN(struct trace_call),
    TIME_COLUMN("start_ns"),
    {"dur_ns", COLUMN_MEMBER(struct trace_call, dur_ns)},
    {"depth", COLUMN_MEMBER(struct trace_call, depth)},
    {"args", VALUE_TEXT, .compute = call_arguments},
    {"result", VALUE_INTEGER, .compute = result_of_call, .has_any_type = true},
    {"stack", COLUMN_MEMBER(struct trace_call, stack), .is_optional = true},
    {"self_ns", VALUE_INTEGER, .compute = own_time_of_call},
    {"ended", COLUMN_MEMBER(struct trace_call, ended)},
    {"end_ns", VALUE_INTEGER, .compute = end_of_call, .role = ROLE_END},
};
EVENT_TABLE(calls, "library and GL calls", TRACE_CALLS);

static struct value gpu_zone_kind(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(gpu_kind_name(((const struct trace_gpu_zone *)row)->kind));
}

static struct value gpu_zone_api(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(gpu_api_name(((const struct trace_gpu_zone *)row)->api));
}

static struct value gpu_zone_submit(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_gpu_zone *zone = row;
    return zone->has_submit ? value_integer(gpu_zone_submit_ns(zone)) : value_null();
}

static struct value gpu_zone_queue(const struct trace *trace, const void *row) {
    return value_unless_empty(
        trace_site(trace, ((const struct trace_gpu_zone *)row)->device)->name);
}

static struct value gpu_zone_device(const struct trace *trace, const void *row) {
    return value_unless_empty(
        trace_site(trace, ((const struct trace_gpu_zone *)row)->device)->function);
}

static const struct table_column gpu_zones_columns[] = {
    {"context", COLUMN_MEMBER(struct trace_gpu_zone, context)},
    NAME_COLUMN(struct trace_gpu_zone),
    TIME_COLUMN("start_ns"),
    {"dur_ns", COLUMN_MEMBER(struct trace_gpu_zone, dur_ns)},
    {"kind", VALUE_TEXT, .compute = gpu_zone_kind},
    {"depth", COLUMN_MEMBER(struct trace_gpu_zone, depth)},
    THREAD_COLUMN,
    {"api", VALUE_TEXT, .compute = gpu_zone_api},
    {"submit_ns", VALUE_INTEGER, .compute = gpu_zone_submit},
    {"queue", VALUE_TEXT, .compute = gpu_zone_queue},
    {"device", VALUE_TEXT, .compute = gpu_zone_device},
};
EVENT_TABLE(gpu_zones,
            "the GPU's time for frames, submits, passes, groups, dispatches, draws and zones",
            TRACE_GPU_ZONES);

static struct value stalled_zone(const struct trace *trace, const void *row) {
    uint32_t site = ((const struct trace_stall *)row)->site;
    return site ? value_text(trace_site(trace, site)->name) : value_null();
}

static const struct table_column stalls_columns[] = {
    THREAD_COLUMN,
    TIME_COLUMN("start_ns"),
    {"dur_ns", COLUMN_MEMBER(struct trace_stall, dur_ns)},
    {"zone", VALUE_TEXT, .compute = stalled_zone},
};
EVENT_TABLE(stalls, "when a thread had to wait for the recorder", TRACE_STALLS);

static const struct table_column losses_columns[] = {
    {"kind", COLUMN_MEMBER(struct trace_loss, kind)},
    {"count", COLUMN_MEMBER(struct trace_loss, count)},
    THREAD_COLUMN,
    TIME_COLUMN("time_ns"),
};
EVENT_TABLE(losses, "everything that was dropped; empty if nothing was", TRACE_LOSSES);
