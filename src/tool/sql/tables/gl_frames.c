#include "analysis/calls/gl_frames.h"
#include "sql/list_scan.h"
#include "sql/table.h"

static void *open_scan(const struct sql_table *table, struct sql_source *source,
                       const struct sql_bounds *bounds) {
    (void)table, (void)bounds;
    struct gl_frames frames = gl_frames_compute(source->trace);
    return LIST_SCAN_OPEN(&frames, true);
}

static const struct sql_scanner scanner = {sql_count_stored_rows, open_scan, list_scan_next,
                                           list_scan_close, true};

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
