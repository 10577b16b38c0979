#include "record/drain/spans.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <xxhash.h>

// A program that never ends its spans must not make the recorder grow for good.
enum { MOST_OPEN_SPANS = 1 << 20 };

struct open_span {
    struct trace_span row;
    struct bytes text;       // followed by a NUL
    struct open_span *outer; // an earlier one of the same name and id
};

static void begin(struct spans *spans, uint64_t key, struct trace_span row) {
    struct open_span *span = memory_zeroed(1, sizeof *span);
    span->row = row;
    span->outer = map_get_pointer(&spans->open, key);
    map_put(&spans->open, key, (uintptr_t)span);
    spans->count++;
}

static void add_text(struct spans *spans, struct open_span *span, const char *text,
                     int64_t time_ns) {
    if (span->text.count && span->text.count < WIRE_MAX_TEXT_BYTES)
        bytes_put(&span->text, "\n", 1);
    size_t length = strlen(text), room = WIRE_MAX_TEXT_BYTES - span->text.count;
    bytes_put(&span->text, text, min_u64(length, room));
    bytes_put_string(&span->text, "");
    span->text.count--;
    losses_add(&spans->losses, WIRE_CUT_TEXTS, length > room, time_ns);
}

// `thread` is 0 if it never ended.
static void write_row(struct trace_writer *writer, const struct open_span *span, uint32_t thread,
                      int64_t end_ns) {
    struct trace_span row = span->row;
    row.text = (const char *)span->text.items;
    row.dur_ns = max_i64(end_ns - row.time_ns, 0);
    row.ended = thread != 0;
    row.end_thread = thread;
    trace_writer_add(writer, TRACE_SPANS, &row);
}

// Frees it, and returns the outer one.
static struct open_span *write_span(struct spans *spans, struct open_span *span, uint32_t thread,
                                    int64_t end_ns) {
    write_row(spans->context->writer, span, thread, end_ns);
    struct open_span *outer = span->outer;
    ARRAY_FREE(&span->text);
    free(span);
    spans->count--;
    return outer;
}

void spans_take(struct spans *spans, const struct record *record, uint32_t name, uint32_t thread,
                int64_t time_ns) {
    uint64_t id = record->wide_value, key = XXH3_64bits_withSeed(&id, sizeof id, name);
    struct open_span *span = map_get_pointer(&spans->open, key);
    enum trace_step step = records_step(record);
    if (step == TRACE_STEP_FIRST && spans->count == MOST_OPEN_SPANS) {
        losses_add(&spans->losses, WIRE_DROPPED_ASYNC_EVENTS, 1, time_ns);
    } else if (step == TRACE_STEP_FIRST) {
        begin(spans, key,
              (struct trace_span){.time_ns = max_i64(time_ns - (int64_t)record->values[1], 0),
                                  .thread = thread,
                                  .site = site_table_id(&spans->context->sites, record->wire_id),
                                  .id = id});
    } else if (!span) {
        losses_add(&spans->losses, LOSS_UNMATCHED_ASYNC, !spans->may_predate, time_ns);
    } else if (step == TRACE_STEP_BETWEEN) {
        add_text(spans, span, record->text, time_ns);
    } else if ((span = write_span(spans, span, thread, time_ns))) {
        map_put(&spans->open, key, (uintptr_t)span);
    } else {
        map_remove(&spans->open, key);
    }
}

void spans_flush(struct spans *spans) {
    losses_write(&spans->losses, spans->context->writer, 0);
}

void spans_write_open(const struct spans *spans, struct trace_writer *writer, int64_t end_ns) {
    MAP_EACH (entry, &spans->open)
        for (const struct open_span *span = (void *)(uintptr_t)entry->value; span;
             span = span->outer)
            write_row(writer, span, 0, end_ns);
}

void spans_close(struct spans *spans, int64_t end_ns) {
    MAP_EACH (entry, &spans->open)
        for (struct open_span *span = (void *)(uintptr_t)entry->value; span;)
            span = write_span(spans, span, 0, end_ns);
    map_free(&spans->open);
}
