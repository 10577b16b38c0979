#include "analysis/calls/gl_frames.h"
#include "analysis/calls/call_stats.h"
#include "tables/list_scan.h"
#include "tables/table.h"

static void *open_scan(const struct table *table, struct table_source *source,
                       const struct table_bounds *bounds) {
    (void)table, (void)bounds;
    struct gl_frames frames = gl_frames_compute(source->trace);
    return LIST_SCAN_OPEN(&frames, true);
}

static const struct table_scanner scanner = {table_count_stored_rows, open_scan, list_scan_next,
                                             list_scan_close, true};

static struct value api_of(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(gpu_api_name(((const struct gl_frame *)row)->api));
}

static struct value bound_of(const struct trace *trace, const void *row) {
    (void)trace;
    return value_text(bound_name(((const struct gl_frame *)row)->bound.bound));
}

static const struct table_column columns[] = {
    {"process", COLUMN_MEMBER(struct gl_frame, process)},
    {"number", COLUMN_MEMBER(struct gl_frame, number)},
    {"start_ns", COLUMN_MEMBER(struct gl_frame, start_ns)},
    {"dur_ns", COLUMN_MEMBER(struct gl_frame, dur_ns)},
    {"calls", COLUMN_MEMBER(struct gl_frame, calls)},
    {"draws", COLUMN_MEMBER(struct gl_frame, draws)},
    {"uploaded_bytes", COLUMN_MEMBER(struct gl_frame, uploaded_bytes)},
    {"call_ns", COLUMN_MEMBER(struct gl_frame, call_ns)},
    {"gpu_ns", COLUMN_MEMBER(struct gl_frame, gpu_ns), .is_optional = true},
    {"api", VALUE_TEXT, .compute = api_of},
    {"bound", VALUE_TEXT, .compute = bound_of},
    {"latency_ns", COLUMN_MEMBER(struct gl_frame, bound.latency_ns), .is_optional = true},
};

const struct table gl_frames_table = {
    "gl_frames", "the work of GL or Vulkan up to each swap or present; number 0 is the start-up",
    columns,     COUNT_OF(columns),
    &scanner,    TRACE_FRAME_MARKS};
