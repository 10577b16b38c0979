#include "record/drain/leaf_calls.h"

#include "base/numbers.h"
#include "record/drain/call_records.h"
#include "record/drain/decoder.h"

enum {
    BATCH_CALLS = 256,
    BATCH_TEXT_BYTES = 4 << 10,
    MOST_TEXT_BYTES = WIRE_MAX_FIELDS * WIRE_FIELD_BYTES + sizeof(uint64_t),
    PREFETCH_WORDS = 128,
};

struct batch {
    int64_t starts_ns[BATCH_CALLS], sites[BATCH_CALLS], durs_ns[BATCH_CALLS];
    char arguments[BATCH_TEXT_BYTES + MOST_TEXT_BYTES], results[BATCH_TEXT_BYTES + MOST_TEXT_BYTES];
};

struct cursor {
    const uint64_t *next;
    uint64_t ticks;
    char *arguments, *results; // where the next ones go
};

static inline uint64_t take_word(struct cursor *at) {
    return __atomic_load_n(at->next++, __ATOMIC_ACQUIRE);
}

// The top bit of the first byte that is 0, and perhaps of later ones.
static inline uint64_t marks_of_nuls(uint64_t bytes) {
    const uint64_t ones = UINT64_MAX / 0xff;
    return (bytes - ones) & ~bytes & ones << 7;
}

// False unless the whole text is in these fields, with no NUL, which would split it in its column.
static inline bool take_text(struct cursor *at, uint32_t fields, char **out) {
    uint64_t label = take_word(at), left = wire_field_value(label);
    if (!wire_is_field(label) || (fields * WIRE_FIELD_BYTES - left) >= WIRE_FIELD_BYTES)
        return false;
    while (fields--) {
        uint64_t field = take_word(at), bytes = wire_field_value(field);
        uint64_t length = fields ? WIRE_FIELD_BYTES : left;
        if (!wire_is_field(field) || marks_of_nuls(bytes) << (64 - 8 * length))
            return false;
        memcpy(*out, &bytes, sizeof bytes);
        *out += length;
        left -= length;
    }
    return true;
}

// Returns the field of its value, or 0 unless a whole record of either kind comes before `end`.
__attribute__((always_inline)) static inline uint64_t
take_record(struct cursor *at, const uint64_t *end, enum wire_kind bare, enum wire_kind with_text,
            char **text) {
    uint64_t head = take_word(at), value = take_word(at);
    uint32_t timeless = wire_timeless(head), fields = wire_head_fields(head);
    at->ticks += ticks_since(at->ticks, head);
    bool is_whole = timeless == wire_head(bare, 1) ||
                    (timeless == wire_head(with_text, fields) && fields >= 2 &&
                     end - at->next >= fields - 1 && take_text(at, fields - 2, text));
    *(*text)++ = '\0';
    return is_whole && wire_is_field(value) ? value : 0;
}

static void write_batch(struct stream *stream, const struct batch *batch, size_t count,
                        const struct cursor *end) {
    struct trace_call model = {
        .thread = stream->task.thread, .depth = (uint32_t)stream->calls->open.count, .ended = true};
    const struct varying_field varying[] = {
        {offsetof(struct trace_call, time_ns), .integers = batch->starts_ns},
        {offsetof(struct trace_call, site), .integers = batch->sites},
        {offsetof(struct trace_call, dur_ns), .integers = batch->durs_ns},
        {offsetof(struct trace_call, arguments), .texts = batch->arguments,
         .text_bytes = (size_t)(end->arguments - batch->arguments)},
        {offsetof(struct trace_call, result), .texts = batch->results,
         .text_bytes = (size_t)(end->results - batch->results)},
    };
    trace_writer_add_alike(stream->context->writer, TRACE_CALLS,
                           &(struct alike_rows){count, &model, varying, COUNT_OF(varying)});
}

uint32_t leaf_calls_read(struct stream *stream, const uint64_t *words, uint32_t count) {
    enum { BARE_WORDS = 2 }; // a head and a value
    struct thread_calls *calls = stream->calls;
    if (!calls || calls->next_stack || calls->open.count == MOST_OPEN_CALLS)
        return 0;
    struct batch batch;
    struct open_call *outer = calls->open.count ? ARRAY_LAST(&calls->open) : NULL;
    const struct tick_clock clock = *stream->context->clock;
    const uint32_t *site_ids = stream->context->sites.ids;
    const uint64_t *end = words + count;
    struct cursor at = {words, stream->ticks, batch.arguments, batch.results}, taken = at;
    int64_t time_ns = stream->time_ns;
    size_t row = 0;
    for (; row < BATCH_CALLS && end - at.next >= 2 * BARE_WORDS &&
           at.arguments < batch.arguments + BATCH_TEXT_BYTES &&
           at.results < batch.results + BATCH_TEXT_BYTES;
         row++, taken = at) {
        __builtin_prefetch(at.next + PREFETCH_WORDS);
        uint64_t value =
            take_record(&at, end - BARE_WORDS, WIRE_CALL, WIRE_CALL_WITH, &at.arguments);
        uint64_t start_ticks = at.ticks;
        union wire_call about = {.word = wire_field_value(value)};
        if (!value || take_record(&at, end, WIRE_RETURN, WIRE_RETURN_WITH, &at.results) != value ||
            at.ticks > stream->latest_ticks ||
            (outer && open_call_is_left_by(outer, call_frame_in_use(about))) ||
            !(batch.sites[row] = __atomic_load_n(&site_ids[about.site], __ATOMIC_ACQUIRE)))
            break;
        int64_t start_ns = max_i64(time_ns, clock_ns_at(&clock, start_ticks));
        time_ns = max_i64(start_ns, clock_ns_at(&clock, at.ticks));
        batch.starts_ns[row] = start_ns;
        batch.durs_ns[row] = time_ns - start_ns;
    }
    stream->ticks = taken.ticks;
    stream->time_ns = time_ns;
    for (size_t i = 0; outer && i < row; i++)
        outer->inner_ns += batch.durs_ns[i];
    if (row)
        write_batch(stream, &batch, row, &taken);
    return (uint32_t)(taken.next - words);
}
