#include "trace/zones/zone_codec.h"

void zone_decoder_start(struct zone_decoder *decoder, const struct byte_reader *columns) {
    memcpy(decoder->columns, columns, sizeof decoder->columns);
    decoder->failed = false;
}

static inline void read_step(struct byte_reader *steps, uint32_t *site, uint64_t *ends) {
    uint64_t step = read_varint(steps);
    *site = (uint32_t)(step >> STEP_END_BITS);
    *ends = step & STEP_MANY_ENDS;
    if (*ends == STEP_MANY_ENDS)
        *ends += read_varint(steps);
}

static void expect_next_note(struct zone_decoder *decoder) {
    decoder->ends_to_note =
        decoder->notes_left ? read_varint(&decoder->columns[ZONE_NOTES]) : UINT64_MAX;
    decoder->notes_left -= decoder->notes_left > 0;
}

bool zone_decoder_next_run(struct zone_decoder *decoder) {
    struct byte_reader *runs = &decoder->columns[ZONE_RUNS];
    if (decoder->failed || !byte_reader_left(runs))
        return false;
    decoder->track = (uint32_t)read_varint(runs);
    decoder->time_ns = decoder->run_start_ns = zigzag_decode(read_varint(runs)) % TRACE_TIME_LIMIT;
    decoder->notes_left = read_varint(runs);
    uint64_t depth = read_varint(runs);
    decoder->failed = depth > TRACE_MAX_ZONE_DEPTH;
    decoder->open.count = 0;
    while (decoder->open.count < depth && !decoder->failed) {
        struct open_zone zone = {.site = (uint32_t)read_varint(runs)};
        zone.start_ns = decoder->time_ns - read_span(runs);
        zone.child_ns = read_span(runs);
        ARRAY_PUSH(&decoder->open, zone);
    }
    decoder->inherited = (uint32_t)decoder->open.count;
    expect_next_note(decoder);
    read_step(&decoder->columns[ZONE_STEPS], &decoder->site_due, &decoder->ends_due);
    decoder->failed |= runs->failed;
    return !decoder->failed;
}

static void read_note(struct zone_decoder *decoder, struct trace_zone *zone) {
    uint64_t flags = read_varint(&decoder->columns[ZONE_NOTES]);
    zone->ended = !(flags & NOTE_UNENDED);
    zone->has_value = flags & NOTE_VALUE;
    if (flags & NOTE_COLOR)
        zone->color = (uint32_t)read_varint(&decoder->columns[ZONE_NOTES]);
    if (flags & NOTE_STACK)
        zone->stack = (uint32_t)read_varint(&decoder->columns[ZONE_NOTES]);
    if (flags & NOTE_VALUE)
        zone->value = zigzag_decode(read_varint(&decoder->columns[ZONE_VALUES]));
    if (flags & NOTE_TEXT)
        zone->text = read_string(&decoder->columns[ZONE_TEXTS]);
    expect_next_note(decoder);
}

// The sums wrap instead of overflowing, whatever the file holds. The zone is filled in place: a
// copy of a fresh struct would wait for its narrow stores, which doubles the cost of decoding.
static inline void end_zone(struct trace_zone *zone, struct open_zone *open, size_t depth,
                            uint32_t track, int64_t end_ns) {
    int64_t dur_ns = end_ns - open[depth].start_ns;
    if (depth)
        open[depth - 1].child_ns = (int64_t)((uint64_t)open[depth - 1].child_ns + (uint64_t)dur_ns);
    memset(zone, 0, sizeof *zone);
    zone->start_ns = open[depth].start_ns;
    zone->dur_ns = dur_ns;
    zone->self_ns = (int64_t)((uint64_t)dur_ns - (uint64_t)open[depth].child_ns);
    zone->thread = track;
    zone->site = open[depth].site;
    zone->depth = (uint32_t)depth;
    zone->ended = true;
}

__attribute__((noinline)) static int64_t read_long_span(struct byte_reader *column) {
    return read_span(column);
}

// `next` stands in for the column's own position, so that it can stay in a register.
static inline int64_t next_span(struct byte_reader *column, const uint8_t **next) {
    if (__builtin_expect(*next < column->end && **next < 0x80, 1))
        return *(*next)++;
    column->next = *next;
    int64_t span = read_long_span(column);
    *next = column->next;
    return span;
}

// The hot loop of every reader. Its state is in locals, since the compiler
// must assume that a store of a zone changes whatever is behind a pointer.
size_t zone_decoder_read(struct zone_decoder *decoder, struct trace_zone *zones, size_t room) {
    struct byte_reader *columns = decoder->columns;
    const uint8_t *steps = columns[ZONE_STEPS].next, *begins = columns[ZONE_BEGIN_DELTAS].next;
    const uint8_t *ends = columns[ZONE_END_DELTAS].next;
    int64_t time_ns = decoder->time_ns;
    uint64_t ends_due = decoder->ends_due;
    uint32_t site_due = decoder->site_due;
    size_t depth = decoder->open.count;
    struct trace_zone *zone = zones, *const full = decoder->failed ? zones : zones + room;
    while (zone < full) {
        if (!ends_due) {
            if (!site_due || depth == TRACE_MAX_ZONE_DEPTH ||
                (time_ns += next_span(&columns[ZONE_BEGIN_DELTAS], &begins)) >= TRACE_TIME_LIMIT)
                break;
            ARRAY_RESERVE(&decoder->open, depth + 1);
            decoder->open.items[depth++] =
                (struct open_zone){.start_ns = time_ns, .site = site_due};
            uint64_t step = (uint64_t)next_span(&columns[ZONE_STEPS], &steps);
            site_due = (uint32_t)(step >> STEP_END_BITS);
            if (!(ends_due = step & STEP_MANY_ENDS))
                continue;
            if (ends_due == STEP_MANY_ENDS)
                ends_due += (uint64_t)next_span(&columns[ZONE_STEPS], &steps);
        }
        if (!depth || (time_ns += next_span(&columns[ZONE_END_DELTAS], &ends)) >= TRACE_TIME_LIMIT)
            break;
        ends_due--;
        end_zone(zone++, decoder->open.items, --depth, decoder->track, time_ns);
        if (decoder->ends_to_note-- == 0)
            read_note(decoder, zone - 1);
    }
    size_t count = (size_t)(zone - zones);
    bool failed = decoder->failed || (zone < full && (ends_due || site_due));
    columns[ZONE_STEPS].next = steps;
    columns[ZONE_BEGIN_DELTAS].next = begins;
    columns[ZONE_END_DELTAS].next = ends;
    decoder->time_ns = time_ns;
    decoder->ends_due = ends_due;
    decoder->site_due = site_due;
    decoder->open.count = depth;
    for (size_t i = 0; i < ZONE_COLUMNS; i++)
        failed |= decoder->columns[i].failed;
    decoder->failed = failed;
    return failed ? 0 : count;
}

struct trace_zone zone_decoder_abandon(struct zone_decoder *decoder, int64_t end_ns) {
    struct trace_zone zone;
    end_zone(&zone, decoder->open.items, --decoder->open.count, decoder->track, end_ns);
    zone.ended = false;
    return zone;
}

void zone_decoder_free(struct zone_decoder *decoder) {
    ARRAY_FREE(&decoder->open);
}
