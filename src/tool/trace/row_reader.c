// Streams the tables of events.
#include "trace/reader_internal.h"

#include "base/memory.h"
#include "trace/range.h"

struct trace_rows {
    struct trace *trace;
    enum trace_table table;
    struct trace_filter filter;
    struct trace_filter stored;   // the same, but from as early as a row that is split may start
    struct trace_filter touched;  // if there is a `duration`, rows must touch this
    const struct field *duration; // or NULL
    size_t next_block, end_block;
    struct block *block;
    uint64_t rows_left;  // in that block
    bool learns_ends;    // of that block, whose header has only the starts
    int64_t last_end_ns; // among its rows so far
    struct block_loader loader;
    struct row_history history;
    union any_row row;
    bool has_rest;
    struct trace_wait rest; // of the wait in `row`
};

struct trace_rows *trace_rows_open(struct trace *trace, enum trace_table table,
                                   const struct trace_filter *filter) {
    struct trace_rows *rows = memory_zeroed(1, sizeof *rows);
    rows->trace = trace;
    rows->table = table;
    rows->filter = rows->stored = *filter;
    rows->end_block = trace->blocks.count;
    if (table == TRACE_WAITS && filter->from_ns > -TRACE_TIME_LIMIT)
        rows->stored.from_ns -= wait_stacks_reach_ns(&trace->wait_stacks, trace);
    return rows;
}

struct trace_rows *trace_rows_open_touching(struct trace *trace, enum trace_table table,
                                            const struct trace_filter *filter) {
    struct trace_filter since_the_start = *filter;
    since_the_start.from_ns = INT64_MIN;
    struct trace_rows *rows = trace_rows_open(trace, table, &since_the_start);
    rows->touched = *filter;
    rows->duration = schema_field(schema_of(table), "dur_ns");
    return rows;
}

static bool is_wanted(const struct trace_rows *rows, const struct block *block) {
    bool knows_ends = rows->duration && block->header.flags & BLOCK_COVERS_ENDS;
    if (rows->duration && block->after_ends_ns && block->after_ends_ns <= rows->touched.from_ns)
        return false;
    return block->header.type == rows->table && block->header.count &&
           block_is_selected(rows->trace, block, knows_ends ? &rows->touched : &rows->stored);
}

static bool load_next_block(struct trace_rows *rows) {
    while (rows->next_block < rows->end_block) {
        struct block *block = &rows->trace->blocks.items[rows->next_block++];
        if (is_wanted(rows, block) && block_load(rows->trace, block, &rows->loader)) {
            rows->block = block;
            rows->rows_left = block->header.count;
            rows->history = (struct row_history){{0}};
            rows->learns_ends = rows->duration && !block->after_ends_ns &&
                                !(block->header.flags & BLOCK_COVERS_ENDS);
            rows->last_end_ns = 0;
            return true;
        }
    }
    return false;
}

static inline bool is_in_range(const struct trace_filter *filter, int64_t time_ns) {
    return time_ns >= filter->from_ns && time_ns < filter->to_ns;
}

// So that the next reading of what touches a later range can skip the block.
static void learn_end(struct trace_rows *rows) {
    uint64_t dur_ns = min_u64(field_load(rows->duration, &rows->row), TRACE_TIME_LIMIT);
    rows->last_end_ns = max_i64(rows->last_end_ns, rows->row.event.time_ns + (int64_t)dur_ns);
    if (!rows->rows_left)
        rows->block->after_ends_ns = rows->last_end_ns + 1;
}

static inline bool read_stored_row(struct trace_rows *rows) {
    const struct schema *schema = schema_of(rows->table);
    const struct trace_event *event = &rows->row.event;
    while (rows->rows_left || load_next_block(rows)) {
        rows->rows_left--;
        if (!row_decode(schema, &rows->loader.unpacker, &rows->history, &rows->row) ||
            event->time_ns < rows->block->header.first_ns ||
            event->time_ns > rows->block->header.last_ns) {
            block_mark_damaged(rows->trace, rows->block);
            rows->rows_left = 0;
            continue;
        }
        if (rows->learns_ends)
            learn_end(rows);
        if (is_in_range(&rows->stored, event->time_ns)) {
            definitions_check_ids(rows->trace, schema, &rows->row);
            if (trace_filter_has_thread(&rows->stored, event->thread))
                return true;
        }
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

static const struct trace_wait *next_wait(struct trace_rows *rows) {
    struct trace_wait *wait = (void *)&rows->row;
    do {
        if (rows->has_rest) {
            *wait = rows->rest;
            rows->has_rest = false;
        } else if (read_stored_row(rows)) {
            excuse_if_paused(rows->trace, wait);
            rows->has_rest =
                wait_stacks_fill_in(&rows->trace->wait_stacks, rows->trace, wait, &rows->rest);
        } else {
            return NULL;
        }
    } while (!is_in_range(&rows->filter, wait->time_ns));
    return wait;
}

static inline bool touches(struct trace_rows *rows) {
    int64_t dur_ns = (int64_t)field_load(rows->duration, &rows->row);
    if (dur_ns < 0 || dur_ns > TRACE_TIME_LIMIT) {
        dur_ns = dur_ns < 0 ? 0 : TRACE_TIME_LIMIT;
        field_store(rows->duration, &rows->row, (uint64_t)dur_ns);
    }
    return range_touches(&rows->touched, rows->row.event.time_ns, dur_ns);
}

const void *trace_rows_next(struct trace_rows *rows) {
    while (rows->table == TRACE_WAITS ? next_wait(rows) != NULL : read_stored_row(rows))
        if (!rows->duration || touches(rows))
            return &rows->row;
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
    free(rows);
}

uint64_t trace_row_count(const struct trace *trace, enum trace_table table) {
    uint64_t count = 0;
    ARRAY_EACH (block, &trace->blocks)
        if (block->header.type == table && !block->damaged)
            count += block->header.count;
    return count;
}
