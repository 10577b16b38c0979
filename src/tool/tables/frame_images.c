#include "analysis/frames/frame_images.h"
#include "base/memory.h"
#include "tables/table.h"

struct row {
    struct trace_frame_image image;
    uint32_t process;
    uint64_t frame;
};

struct scan {
    struct table_source *source;
    struct trace_rows *rows;
    struct row row;
};

static void *open_images(const struct table *table, struct table_source *source,
                         const struct table_bounds *bounds) {
    if (!source->frames)
        source->frames = frames_load(source->trace);
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    struct trace_filter filter = table_bounds_filter(bounds);
    scan->source = source;
    scan->rows = trace_rows_open(source->trace, table->stored_in, &filter);
    return scan;
}

static const void *next_image(void *state) {
    struct scan *scan = state;
    const struct trace_frame_image *image = trace_rows_next(scan->rows);
    if (!image)
        return NULL;
    uint32_t process = trace_thread(scan->source->trace, image->thread)->process;
    scan->row =
        (struct row){*image, process, frame_image_number(scan->source->frames, process, image)};
    return &scan->row;
}

static void close_images(void *state) {
    struct scan *scan = state;
    trace_rows_close(scan->rows);
    free(scan);
}

static const struct table_scanner scanner = {table_count_stored_rows, open_images, next_image,
                                             close_images, false};

static const struct table_column columns[] = {
    {"thread", COLUMN_MEMBER(struct row, image.thread), .role = ROLE_THREAD, .is_optional = true},
    {"time_ns", COLUMN_MEMBER(struct row, image.time_ns), .role = ROLE_TIME},
    {"process", COLUMN_MEMBER(struct row, process), .is_optional = true},
    {"frame", COLUMN_MEMBER(struct row, frame), .is_optional = true},
    {"width", COLUMN_MEMBER(struct row, image.width)},
    {"height", COLUMN_MEMBER(struct row, image.height)},
    {"png", COLUMN_MEMBER(struct row, image.png)},
};

const struct table frame_images_table = {
    "frame_images", "a thumbnail of a frame, as a PNG file in base64",
    columns,        COUNT_OF(columns),
    &scanner,       TRACE_FRAME_IMAGES};
