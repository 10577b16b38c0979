#include "analysis/waits/io_stats.h"
#include "tables/table.h"

static struct value kind_of(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(io_kind_name(((const struct trace_io_call *)row)->kind));
}

static struct value operation_of(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_io_call *call = row;
    return value_text(call->kind == WAIT_FOR_RING   ? "wait"
                      : call->operation == IO_READ  ? "read"
                      : call->operation == IO_WRITE ? "write"
                                                    : "sync");
}

static const struct table_column columns[] = {
    {"thread", COLUMN_MEMBER(struct trace_io_call, thread), .role = ROLE_THREAD,
     .is_optional = true},
    {"name", VALUE_TEXT, STORED_SITE, .offset = offsetof(struct trace_io_call, site)},
    {"start_ns", COLUMN_MEMBER(struct trace_io_call, time_ns), .role = ROLE_TIME},
    {"dur_ns", COLUMN_MEMBER(struct trace_io_call, dur_ns)},
    {"kind", VALUE_TEXT, .compute = kind_of},
    {"operation", VALUE_TEXT, .compute = operation_of},
    {"bytes", COLUMN_MEMBER(struct trace_io_call, bytes)},
    {"channel", COLUMN_MEMBER(struct trace_io_call, channel), .is_optional = true},
};

const struct table io_calls_table = {
    "io_calls",     "each read, write and sync, with its path or peer",
    columns,        COUNT_OF(columns),
    &event_scanner, TRACE_IO_CALLS};
