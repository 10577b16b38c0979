// Streams the tables of events.
#include "trace/reader_internal.h"

#include "base/memory.h"
#include "trace/range.h"

// Decoding a column at a time is faster than a row at a time, while the rows stay in the cache.
enum { BATCH_ROWS = 128 };

struct trace_rows {
    struct trace *trace;
    enum trace_table table;
    const struct schema *schema;
    struct trace_filter filter;
    struct trace_filter stored;   // the same, but from as early as a row that is split may start
    struct trace_filter touched;  // if there is a `duration`, stored rows must touch this
    const struct field *duration; // or NULL
    bool gives_touching;
    size_t next_block, end_block;
    struct block *block;
    uint64_t rows_left;   // in that block, after `row`
    bool is_among_early;  // they are its `early_rows`
    bool learns_ends;     // of that block
    int64_t first_end_ns; // among its rows so far
    int64_t last_end_ns;
    struct bytes early_rows;
    struct block_loader loader;
    struct row_history history;
    char *batch;             // has room for BATCH_ROWS
    char *next, *batch_end;  // the rows in it that are still to come
    struct trace_event *row; // in it
    bool has_rest;
    struct trace_wait rest; // of the wait in `row`
};

struct trace_rows *trace_rows_open(struct trace *trace, enum trace_table table,
                                   const struct trace_filter *filter) {
    struct trace_rows *rows = memory_zeroed(1, sizeof *rows);
    rows->trace = trace;
    rows->table = table;
    rows->schema = schema_of(table);
    rows->filter = rows->stored = rows->touched = *filter;
    rows->end_block = trace->blocks.count;
    if (table == TRACE_WAITS && filter->from_ns > -TRACE_TIME_LIMIT &&
        trace_row_count(trace, TRACE_BLOCKING_CALLS)) {
        rows->stored.from_ns = INT64_MIN;
        rows->duration = schema_field(schema_of(table), "dur_ns");
    }
    return rows;
}

struct trace_rows *trace_rows_open_touching(struct trace *trace, enum trace_table table,
                                            const struct trace_filter *filter) {
    struct trace_filter since_the_start = *filter;
    since_the_start.from_ns = INT64_MIN;
    struct trace_rows *rows = trace_rows_open(trace, table, &since_the_start);
    rows->touched = *filter;
    rows->duration = schema_field(schema_of(table), "dur_ns");
    rows->gives_touching = rows->duration;
    return rows;
}

static bool is_wanted(const struct trace_rows *rows, const struct block *block) {
    bool knows_ends = rows->duration && block->header.flags & BLOCK_COVERS_ENDS;
    if (rows->duration && block->ends && block->ends->after_ns <= rows->touched.from_ns)
        return false;
    return block->header.type == rows->table && block->header.count &&
           block_is_selected(rows->trace, block, knows_ends ? &rows->touched : &rows->stored);
}

// A thread has one row of these at a time, and they have no texts.
static bool keeps_early_rows(enum trace_table table) {
    return table == TRACE_WAITS || table == TRACE_BLOCKING_CALLS || table == TRACE_IO_CALLS;
}

static bool load_next_block(struct trace_rows *rows) {
    while (rows->next_block < rows->end_block) {
        struct block *block = rows->block = &rows->trace->blocks.items[rows->next_block++];
        if (!is_wanted(rows, block))
            continue;
        rows->is_among_early =
            block->ends && block->ends->first_ns && rows->stored.to_ns <= block->ends->first_ns;
        rows->learns_ends = rows->duration && !block->ends;
        rows->rows_left = rows->is_among_early
                              ? block->ends->early_rows.count / rows->schema->row_size
                          : block_load(rows->trace, block, &rows->loader) ? block->header.count
                                                                          : 0;
        if (rows->rows_left) {
            rows->history = (struct row_history){{0}};
            rows->first_end_ns = INT64_MAX;
            rows->last_end_ns = 0;
            rows->early_rows.count = 0;
            return true;
        }
    }
    return false;
}

static inline bool is_in_range(const struct trace_filter *filter, int64_t time_ns) {
    return time_ns >= filter->from_ns && time_ns < filter->to_ns;
}

static void keep_early_rows(struct trace_rows *rows) {
    size_t size = rows->schema->row_size;
    for (size_t at = 0; at < rows->early_rows.count; at += size) {
        struct trace_event event;
        memcpy(&event, rows->early_rows.items + at, sizeof event);
        if (event.time_ns < rows->first_end_ns)
            bytes_put(&rows->block->ends->early_rows, rows->early_rows.items + at, size);
    }
    rows->block->ends->first_ns = rows->first_end_ns;
}

static inline int64_t end_of_row(const struct trace_rows *rows) {
    return rows->row->time_ns +
           (int64_t)min_u64(field_load(rows->duration, rows->row), TRACE_TIME_LIMIT);
}

// So that the next reading of another range can skip the block.
static void learn_end(struct trace_rows *rows) {
    rows->first_end_ns = min_i64(rows->first_end_ns, end_of_row(rows));
    rows->last_end_ns = max_i64(rows->last_end_ns, end_of_row(rows));
    if (rows->row->time_ns < rows->first_end_ns && keeps_early_rows(rows->table))
        bytes_put(&rows->early_rows, rows->row, rows->schema->row_size);
    if (rows->rows_left || rows->block->ends)
        return;
    rows->block->ends = memory_zeroed(1, sizeof *rows->block->ends);
    rows->block->ends->after_ns = rows->last_end_ns + 1;
    if (keeps_early_rows(rows->table))
        keep_early_rows(rows);
}

// False if not even one row is whole.
static bool decode_batch(struct trace_rows *rows) {
    size_t size = rows->schema->row_size, count = (size_t)min_u64(rows->rows_left, BATCH_ROWS);
    if (!rows->batch)
        rows->batch = memory_zeroed(BATCH_ROWS, size);
    if (rows->is_among_early) {
        const struct bytes *early = &rows->block->ends->early_rows;
        memcpy(rows->batch, early->items + early->count - rows->rows_left * size, count * size);
    } else {
        count =
            rows_decode(rows->schema, &rows->loader.unpacker, &rows->history, rows->batch, count);
        definitions_check_ids(rows->trace, rows->schema, rows->batch, count);
    }
    rows->next = rows->batch;
    rows->batch_end = rows->batch + count * size;
    return count;
}

// False if the block is damaged.
static inline bool take_row(struct trace_rows *rows) {
    if (rows->next == rows->batch_end && !decode_batch(rows))
        return false;
    rows->row = (void *)rows->next;
    rows->next += rows->schema->row_size;
    rows->rows_left--;
    return rows->row->time_ns >= rows->block->header.first_ns &&
           rows->row->time_ns <= rows->block->header.last_ns;
}

static inline bool read_stored_row(struct trace_rows *rows) {
    while (rows->rows_left || load_next_block(rows)) {
        if (!take_row(rows)) {
            block_mark_damaged(rows->trace, rows->block);
            rows->rows_left = 0;
            rows->next = rows->batch_end;
            continue;
        }
        if (rows->learns_ends)
            learn_end(rows);
        if (is_in_range(&rows->stored, rows->row->time_ns) &&
            (!rows->duration || end_of_row(rows) >= rows->touched.from_ns) &&
            trace_filter_has_thread(&rows->stored, rows->row->thread))
            return true;
    }
    return false;
}

// weft held the thread, which had nothing of its own to wait for.
static void excuse_if_paused(const struct trace *trace, struct trace_wait *wait) {
    const struct trace_process *process =
        trace_process(trace, trace_thread(trace, wait->thread)->process);
    if (wait->time_ns < process->paused_ns || wait->time_ns >= process->resumed_ns)
        return;
    wait->preempted = 1;
    wait->stack = wait->complete = wait->waker = 0;
}

static bool read_wait(struct trace_rows *rows) {
    do {
        if (rows->has_rest) {
            memcpy(rows->row, &rows->rest, sizeof rows->rest);
            rows->has_rest = false;
        } else if (read_stored_row(rows)) {
            struct trace_wait *wait = (void *)rows->row;
            excuse_if_paused(rows->trace, wait);
            rows->has_rest = wait_calls_fill_in(&rows->trace->wait_calls, rows->trace,
                                                rows->filter.to_ns, wait, &rows->rest);
        } else {
            return false;
        }
    } while (!is_in_range(&rows->filter, rows->row->time_ns));
    return true;
}

static inline bool touches(struct trace_rows *rows) {
    int64_t dur_ns = (int64_t)field_load(rows->duration, rows->row);
    if (dur_ns < 0 || dur_ns > TRACE_TIME_LIMIT) {
        dur_ns = dur_ns < 0 ? 0 : TRACE_TIME_LIMIT;
        field_store(rows->duration, rows->row, (uint64_t)dur_ns);
    }
    return range_touches(&rows->touched, rows->row->time_ns, dur_ns);
}

const void *trace_rows_next(struct trace_rows *rows) {
    while (rows->table == TRACE_WAITS ? read_wait(rows) : read_stored_row(rows))
        if (!rows->gives_touching || touches(rows))
            return rows->row;
    return NULL;
}

void trace_walk_rows_backwards(struct trace *trace, enum trace_table table,
                               const struct trace_filter *filter,
                               void (*visit)(void *context, const void *row), void *context) {
    struct trace_rows *rows = trace_rows_open_touching(trace, table, filter);
    size_t size = schema_of(table)->row_size;
    struct bytes kept = {0}; // their texts last until the next block is loaded
    for (size_t end = trace->blocks.count; end; end--) {
        rows->next_block = end - 1;
        rows->end_block = end;
        for (const void *row; (row = trace_rows_next(rows));)
            bytes_put(&kept, row, size);
        while (kept.count)
            visit(context, kept.items + (kept.count -= size));
    }
    ARRAY_FREE(&kept);
    trace_rows_close(rows);
}

void trace_rows_close(struct trace_rows *rows) {
    block_loader_free(&rows->loader);
    ARRAY_FREE(&rows->early_rows);
    free(rows->batch);
    free(rows);
}

uint64_t trace_row_count(const struct trace *trace, enum trace_table table) {
    uint64_t count = 0;
    ARRAY_EACH (block, &trace->blocks)
        if (block->header.type == table && !block->damaged)
            count += block->header.count;
    return count;
}
