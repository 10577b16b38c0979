#include "analysis/calls/gl_frames.h"
#include "base/memory.h"
#include "sql/table.h"

struct scan {
    struct gl_frames frames;
    size_t next;
};

static uint64_t count_swaps(const struct sql_table *table, struct trace *trace) {
    return trace_row_count(trace, table->stored_in);
}

static void *open_scan(const struct sql_table *table, struct sql_source *source,
                       const struct sql_bounds *bounds) {
    (void)table, (void)bounds;
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->frames = gl_frames_compute(source->trace);
    return scan;
}

static const void *next_frame(void *context) {
    struct scan *scan = context;
    return scan->next < scan->frames.count ? &scan->frames.items[scan->next++] : NULL;
}

static void close_scan(void *context) {
    struct scan *scan = context;
    ARRAY_FREE(&scan->frames);
    free(scan);
}

static const struct sql_scanner scanner = {count_swaps, open_scan, next_frame, close_scan, true};

static const struct sql_column columns[] = {
    {"process", SQL_MEMBER(struct gl_frame, process)},
    {"number", SQL_MEMBER(struct gl_frame, number)},
    {"start_ns", SQL_MEMBER(struct gl_frame, start_ns)},
    {"dur_ns", SQL_MEMBER(struct gl_frame, dur_ns)},
    {"calls", SQL_MEMBER(struct gl_frame, calls)},
    {"draws", SQL_MEMBER(struct gl_frame, draws)},
    {"uploaded_bytes", SQL_MEMBER(struct gl_frame, uploaded_bytes)},
    {"call_ns", SQL_MEMBER(struct gl_frame, call_ns)},
    {"gpu_ns", SQL_MEMBER(struct gl_frame, gpu_ns), .is_optional = true},
};

const struct sql_table sql_gl_frames = {
    "gl_frames", "the GL work up to each swap; number 0 is the start-up",
    columns,     COUNT_OF(columns),
    &scanner,    TRACE_FRAME_MARKS};
