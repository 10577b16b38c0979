#include "trace/zone_codec.h"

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

// The sums wrap instead of overflowing, whatever the file holds.
static inline struct trace_zone end_zone(struct open_zone *open, size_t depth, uint32_t track,
                                         int64_t end_ns) {
    int64_t dur_ns = end_ns - open[depth].start_ns;
    if (depth)
        open[depth - 1].child_ns = (int64_t)((uint64_t)open[depth - 1].child_ns + (uint64_t)dur_ns);
    return (struct trace_zone){.start_ns = open[depth].start_ns,
                               .dur_ns = dur_ns,
                               .self_ns =
                                   (int64_t)((uint64_t)dur_ns - (uint64_t)open[depth].child_ns),
                               .thread = track,
                               .site = open[depth].site,
                               .depth = (uint32_t)depth,
                               .ended = true};
}

// The hot loop of every reader and of the summaries. Its state is in locals, since the compiler
// must assume that a store of a zone changes whatever is behind a pointer.
size_t zone_decoder_read(struct zone_decoder *decoder, struct trace_zone *zones, size_t room) {
    struct byte_reader steps = decoder->columns[ZONE_STEPS];
    struct byte_reader begins = decoder->columns[ZONE_BEGIN_DELTAS];
    struct byte_reader ends = decoder->columns[ZONE_END_DELTAS];
    int64_t time_ns = decoder->time_ns;
    uint64_t ends_due = decoder->ends_due;
    uint32_t site_due = decoder->site_due;
    size_t depth = decoder->open.count, count = 0;
    bool failed = decoder->failed;
    while (count < room && (ends_due || site_due) && !failed) {
        time_ns += ends_due ? read_span(&ends) : read_span(&begins);
        if (time_ns >= TRACE_TIME_LIMIT || depth == (ends_due ? 0 : TRACE_MAX_ZONE_DEPTH)) {
            failed = true;
        } else if (ends_due) {
            ends_due--;
            zones[count++] = end_zone(decoder->open.items, --depth, decoder->track, time_ns);
            if (decoder->ends_to_note-- == 0)
                read_note(decoder, &zones[count - 1]);
        } else {
            ARRAY_RESERVE(&decoder->open, depth + 1);
            decoder->open.items[depth++] = (struct open_zone){time_ns, 0, site_due};
            read_step(&steps, &site_due, &ends_due);
        }
    }
    decoder->columns[ZONE_STEPS] = steps;
    decoder->columns[ZONE_BEGIN_DELTAS] = begins;
    decoder->columns[ZONE_END_DELTAS] = ends;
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
    struct trace_zone zone =
        end_zone(decoder->open.items, --decoder->open.count, decoder->track, end_ns);
    zone.ended = false;
    return zone;
}

void zone_decoder_free(struct zone_decoder *decoder) {
    ARRAY_FREE(&decoder->open);
}
