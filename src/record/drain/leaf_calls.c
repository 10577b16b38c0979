#include "record/drain/leaf_calls.h"

#include "base/numbers.h"
#include "record/drain/call_records.h"
#include "record/drain/decoder.h"

enum {
    BATCH_ROWS = 128,
    BATCH_TEXT_BYTES = 8 << 10,
    MOST_TEXT_BYTES = WIRE_MAX_FIELDS * WIRE_FIELD_BYTES + sizeof(uint64_t),
    PREFETCH_WORDS = 128,
};

struct cursor {
    const uint64_t *next, *end;
    uint64_t ticks;
    char *texts; // where the next one goes
};

static inline uint64_t take_word(struct cursor *at) {
    return __atomic_load_n(at->next++, __ATOMIC_ACQUIRE);
}

// False unless the whole text is in these fields.
static inline bool take_text(struct cursor *at, uint32_t fields, const char **text) {
    uint64_t label = take_word(at), length = wire_field_value(label);
    if (!wire_is_field(label) || (length + WIRE_FIELD_BYTES - 1) / WIRE_FIELD_BYTES != fields)
        return false;
    for (uint32_t i = 0; i < fields; i++) {
        uint64_t field = take_word(at), bytes = wire_field_value(field);
        if (!wire_is_field(field))
            return false;
        memcpy(at->texts + i * WIRE_FIELD_BYTES, &bytes, sizeof bytes);
    }
    at->texts[length] = '\0';
    *text = at->texts;
    at->texts += length + 1;
    return true;
}

// Returns the field of its value, or 0 unless a whole record of either kind comes next.
__attribute__((always_inline)) static inline uint64_t
take_record(struct cursor *at, enum wire_kind bare, enum wire_kind with_text, const char **text) {
    if (at->end - at->next < 2)
        return 0;
    uint64_t head = take_word(at), value = take_word(at);
    uint32_t timeless = wire_timeless(head), fields = wire_head_fields(head);
    at->ticks += ticks_since(at->ticks, head);
    *text = NULL;
    bool is_whole = timeless == wire_head(bare, 1) ||
                    (timeless == wire_head(with_text, fields) && fields >= 2 &&
                     at->end - at->next >= fields - 1 && take_text(at, fields - 2, text));
    return is_whole && wire_is_field(value) ? value : 0;
}

uint32_t leaf_calls_read(struct stream *stream, const uint64_t *words, uint32_t count) {
    struct thread_calls *calls = stream->calls;
    if (!calls || calls->next_stack || calls->open.count == MOST_OPEN_CALLS)
        return 0;
    struct trace_call rows[BATCH_ROWS], *row = rows;
    char texts[BATCH_TEXT_BYTES + 2 * MOST_TEXT_BYTES];
    struct open_call *outer = calls->open.count ? ARRAY_LAST(&calls->open) : NULL;
    const struct tick_clock clock = *stream->context->clock;
    const uint32_t *site_ids = stream->context->sites.ids;
    struct cursor at = {words, words + count, stream->ticks, texts}, taken = at;
    int64_t time_ns = stream->time_ns, total_ns = 0;
    for (; row < rows + BATCH_ROWS && at.texts < texts + BATCH_TEXT_BYTES; row++, taken = at) {
        __builtin_prefetch(at.next + PREFETCH_WORDS);
        uint64_t value = take_record(&at, WIRE_CALL, WIRE_CALL_WITH, &row->arguments);
        uint64_t start_ticks = at.ticks;
        union wire_call about = {.word = wire_field_value(value)};
        if (!value || take_record(&at, WIRE_RETURN, WIRE_RETURN_WITH, &row->result) != value ||
            at.ticks > stream->latest_ticks ||
            (outer && open_call_is_left_by(outer, call_frame_in_use(about))) ||
            !(row->site = __atomic_load_n(&site_ids[about.site], __ATOMIC_ACQUIRE)))
            break;
        row->time_ns = max_i64(time_ns, clock_ns_at(&clock, start_ticks));
        time_ns = max_i64(row->time_ns, clock_ns_at(&clock, at.ticks));
        total_ns += row->dur_ns = time_ns - row->time_ns;
        row->thread = stream->task.thread;
        row->depth = (uint32_t)calls->open.count;
        row->ended = true;
        row->inner_ns = row->stack = 0;
    }
    stream->ticks = taken.ticks;
    stream->time_ns = time_ns;
    if (outer)
        outer->inner_ns += total_ns;
    if (row > rows)
        trace_writer_add_run(stream->context->writer, TRACE_CALLS, rows, (size_t)(row - rows));
    return (uint32_t)(taken.next - words);
}
