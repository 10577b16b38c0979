#include "analysis/frames/frames.h"
#include "base/memory.h"
#include "tables/table.h"

struct scan {
    const struct frames *frames;
    struct trace_filter filter;
    size_t next_series;
    const struct frame_series *series;
    struct frame_span rest; // of `series`
    struct frame row;
};

static void *open_frames(const struct table *table, struct table_source *source,
                         const struct table_bounds *bounds) {
    (void)table;
    if (!source->frames)
        source->frames = frames_load(source->trace);
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->frames = source->frames;
    scan->filter = table_bounds_filter(bounds);
    return scan;
}

static const void *next_frame(void *state) {
    struct scan *scan = state;
    while (scan->rest.first >= scan->rest.end) {
        if (scan->next_series == scan->frames->series.count)
            return NULL;
        scan->series = &scan->frames->series.items[scan->next_series++];
        scan->rest = frames_starting_in(scan->series, &scan->filter);
    }
    scan->row = frame_at(scan->series, scan->rest.first++);
    return &scan->row;
}

static const struct table_scanner scanner = {table_count_stored_rows, open_frames, next_frame, free,
                                             false};

static const struct table_column columns[] = {
    {"name", COLUMN_MEMBER(struct frame, name)},
    {"number", COLUMN_MEMBER(struct frame, number)},
    {"start_ns", COLUMN_MEMBER(struct frame, start_ns), .role = ROLE_TIME},
    {"dur_ns", COLUMN_MEMBER(struct frame, dur_ns)},
    {"process", COLUMN_MEMBER(struct frame, process), .is_optional = true},
    {"thread", COLUMN_MEMBER(struct frame, thread), .is_optional = true},
};

const struct table frames_table = {"frames", "the time between two marks of one name",
                                   columns,  COUNT_OF(columns),
                                   &scanner, TRACE_FRAME_MARKS};
