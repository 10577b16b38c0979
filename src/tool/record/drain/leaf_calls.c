#include "record/drain/leaf_calls.h"

#include "base/numbers.h"
#include "record/drain/call_records.h"
#include "record/drain/decoder.h"
#include "record/patcher.h"

enum {
    BATCH_CALLS = 256,
    BATCH_TEXT_BYTES = 4 << 10,
    PREFETCH_WORDS = 128,
};

struct batch {
    int64_t starts_ns[BATCH_CALLS], sites[BATCH_CALLS], durs_ns[BATCH_CALLS];
    char arguments[BATCH_TEXT_BYTES + MOST_UNPADDED_BYTES];
    char results[BATCH_TEXT_BYTES + MOST_UNPADDED_BYTES];
};

struct cursor {
    const uint64_t *next;
    uint64_t ticks;
    char *arguments, *results; // where the next ones go
};

static inline uint64_t take_word(struct cursor *at) {
    return __atomic_load_n(at->next++, __ATOMIC_ACQUIRE);
}

// Returns the field of its value, or 0 unless a whole record of either kind comes before `end`.
__attribute__((always_inline)) static inline uint64_t
take_record(struct cursor *at, const uint64_t *end, enum wire_kind padded, enum wire_kind labelled,
            char **text) {
    uint64_t head = take_word(at), value = take_word(at), label = 0;
    uint32_t timeless = wire_timeless(head), fields = wire_head_fields(head);
    const uint64_t *last = at->next + fields - 1;
    char *start = *text;
    at->ticks += ticks_since(at->ticks, head);
    if (timeless != wire_head(padded, 1)) {
        if (fields < 2 || last > end)
            return 0;
        if (timeless != wire_head(padded, fields) &&
            (timeless != wire_head(labelled, fields) || !wire_is_field(label = take_word(at))))
            return 0;
        while (at->next < last) {
            uint64_t field = take_word(at);
            if (!wire_is_field(field))
                return 0;
            *text = wire_unpad_field(*text, wire_field_value(field));
        }
        // A long text has the rest in pieces.
        if (label && (uint32_t)wire_field_value(label) != (size_t)(*text - start))
            return 0;
    }
    *(*text)++ = '\0';
    return wire_is_field(value) ? value : 0;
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
    trace_writer_add_alike(
        stream->context->writer, TRACE_CALLS,
        &(struct alike_rows){count, &model, varying, COUNT_OF(varying), batch->durs_ns[count - 1]});
}

uint32_t leaf_calls_read(struct stream *stream, const uint64_t *words, uint32_t count) {
    enum { BARE_WORDS = 2 }; // a head and a value
    struct thread_calls *calls = stream->calls;
    if (!calls || calls->next_stack || calls->open.count == MOST_OPEN_CALLS ||
        patcher_may_have_hits(stream->context->patcher))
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
            (outer && frame_is_left_by(outer->about.frame, call_frame_in_use(about))) ||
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
