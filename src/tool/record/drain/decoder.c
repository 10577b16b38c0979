#include "record/drain/decoder.h"

#include "base/numbers.h"
#include "record/drain/heap_records.h"
#include "record/drain/leaf_calls.h"
#include "record/drain/nesting.h"
#include "record/drain/records.h"

enum {
    DEPTH_PER_BATCH = 16,
    MOST_STRAYS = 8,     // after that many, the rest of the chunk is not believed
    NEGLIGIBLE_NS = 1000 // processors read the clock a little out of order
};

void decoder_begin_visit(struct stream *stream) {
    const struct stream_context *context = stream->context;
    stream->latest_ticks = max_u64(stream->ticks, clock_ticks(context->clock) +
                                                      context->shared->settings.ticks_per_ms);
}

void decoder_end_visit(struct stream *stream) {
    if (stream->latest_ticks - stream->ticks > STAMP_RANGE / 4)
        stream->ticks = stream->latest_ticks - STAMP_RANGE / 4;
}

void decoder_advance(struct stream *stream, uint64_t stamped_word) {
    const struct tick_clock *clock = stream->context->clock;
    uint64_t step = ticks_since(stream->ticks, stamped_word);
    if (step > stream->latest_ticks - stream->ticks)
        decoder_begin_visit(stream);
    if (step > stream->latest_ticks - stream->ticks) {
        stream_count(stream, LOSS_CLOCK_STEPS,
                     clock_span_ns(clock, (int64_t)(STAMP_RANGE - step)) > NEGLIGIBLE_NS);
        return;
    }
    stream->ticks += step;
    stream->time_ns = max_i64(stream->time_ns, clock_ns_at(clock, stream->ticks));
}

static inline bool ends_scope(uint64_t word, uint32_t open, const uint8_t *verdicts) {
    uint32_t timeless = wire_timeless(word);
    return timeless == wire_zone(WIRE_TAG_END, 0)
               ? open != NESTING_DROPPED && verdicts[open] == NO_FUNCTION
               : wire_tag(word) == WIRE_TAG_END && wire_site(word) == open;
}

// At the highest rates, zones without children follow one another. Returns how many words it took.
static inline size_t find_leaf_sites(const uint32_t *site_ids, const uint8_t *verdicts,
                                     const uint64_t *words, size_t count, uint32_t *sites) {
    size_t taken = 0;
    for (; taken + 1 < count; taken += 2) {
        uint32_t begin = wire_timeless(words[taken]), end = wire_timeless(words[taken + 1]);
        uint32_t site = __atomic_load_n(&site_ids[wire_site(begin)], __ATOMIC_ACQUIRE);
        if (wire_tag(begin) != WIRE_TAG_BEGIN || !site ||
            (end != begin - WIRE_TAG_BEGIN + WIRE_TAG_END &&
             (end != wire_zone(WIRE_TAG_END, 0) || verdicts[wire_site(begin)] != NO_FUNCTION)))
            break;
        sites[taken] = site;
        sites[taken + 1] = 0;
    }
    return taken;
}

// Finds the site of each begin, and 0 for each end, for as long as nothing about them is unusual.
static size_t nest_plain_zones(struct stream *stream, const uint64_t *words, size_t count,
                               size_t deepest, uint32_t *sites) {
    const uint32_t *site_ids = stream->context->sites.ids;
    const uint8_t *verdicts = stream->context->functions.verdicts;
    uint32_t *open = stream->open.items;
    size_t depth = stream->open.count, taken = 0;
    while (taken < count) {
        uint64_t word = words[taken];
        if (wire_tag(word) != WIRE_TAG_BEGIN) {
            if (!depth || !ends_scope(word, open[depth - 1], verdicts))
                break;
            depth--;
            sites[taken++] = 0;
            taken +=
                find_leaf_sites(site_ids, verdicts, words + taken, count - taken, sites + taken);
            continue;
        }
        uint32_t wire_id = wire_site(word);
        uint32_t site = __atomic_load_n(&site_ids[wire_id], __ATOMIC_ACQUIRE);
        if (!site || depth == deepest)
            break;
        sites[taken++] = site;
        open[depth++] = wire_id;
    }
    stream->open.count = depth;
    return taken;
}

// The recorder's hot path. Each of its three steps is a short loop over a batch.
static uint32_t read_plain_zones(struct stream *stream, const uint64_t *words, size_t count) {
    size_t deepest = max_u64(stream->open.count + DEPTH_PER_BATCH, stream->open.capacity);
    if (!stream->track || stream->too_deep || stream->context->functions.filter)
        return 0;
    deepest = min_u64(deepest, NESTING_MAX_DEPTH);
    ARRAY_RESERVE(&stream->open, deepest);
    struct stamped stamped;
    uint32_t sites[STAMPED_WORDS];
    struct stamp_bounds bounds = {stream->ticks, stream->latest_ticks, stream->time_ns};
    count = stamped_read(&stamped, stream->context->clock, &bounds, words, count);
    count = nest_plain_zones(stream, stamped.words, count, deepest, sites);
    if (!count)
        return 0;
    stream->ticks += ticks_since(stream->ticks, stamped.words[count - 1]);
    stream->time_ns = stamped.times_ns[count - 1];
    zone_track_append_nested(stream->track, stamped.times_ns, sites, count, deepest);
    return (uint32_t)count;
}

static bool read_zone(struct stream *stream, uint64_t word) {
    struct site_table *sites = &stream->context->sites;
    uint32_t wire_id = wire_site(word), site = 0;
    if (wire_tag(word) == WIRE_TAG_BEGIN
            ? !(site = function_sites_id(&stream->context->functions, wire_id,
                                         stream->identity.image.outer_pid))
            : wire_id && !site_table_exists(sites, wire_id))
        return false;
    decoder_advance(stream, word);
    if (site)
        nesting_begin(stream, wire_id, site);
    else
        nesting_end(stream, wire_id);
    return true;
}

// Takes some of the begins and ends that `words` starts with. 0 if the first makes no sense.
static uint32_t read_zones(struct stream *stream, const uint64_t *words, size_t count,
                           uint64_t first) {
    uint32_t taken = read_plain_zones(stream, words, count);
    return taken ? taken : read_zone(stream, first);
}

void decoder_replay(struct stream *stream, const uint64_t *words, size_t count) {
    for (size_t at = 0; at < count;) {
        uint32_t taken = read_zones(stream, words + at, count - at, words[at]);
        stream_count(stream, LOSS_OVERWRITTEN, !taken);
        at += taken ? taken : 1;
    }
}

// Returns how many words it took, or 0 if the rest of the record is still to come. A record that
// something else interrupts was begun again after it, so that start is skipped.
static uint32_t read_record(struct stream *stream, struct chunk *chunk, uint64_t head) {
    uint32_t first = chunk->place.first + chunk->position + 1;
    uint32_t count = wire_head_fields(head), room = chunk->place.words - chunk->position - 1;
    uint64_t values[WIRE_MAX_FIELDS];
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t *place = wire_word(stream->context->shared->memory, first + i);
        uint64_t field = i + 1 < room ? __atomic_load_n(place, __ATOMIC_ACQUIRE) : 0;
        if (!wire_is_field(field))
            return field == wire_blank(chunk->generation, first + i) ? 0 : i + 1;
        values[i] = wire_field_value(field);
    }
    chunk->strays += !records_take(stream, head, values, count);
    return count + 1;
}

static enum decoder_stop read_words(struct stream *stream, struct chunk *chunk, bool is_final) {
    const uint64_t *words = wire_word(stream->context->shared->memory, chunk->place.first);
    uint32_t last = chunk->place.words - 1;
    while (chunk->position < last && chunk->strays < MOST_STRAYS) {
        // Acquire: all that the thread wrote before this word is visible, such as its site.
        uint64_t word = __atomic_load_n(&words[chunk->position], __ATOMIC_ACQUIRE);
        uint32_t taken = 0;
        if (wire_tag(word) == WIRE_TAG_BEGIN || wire_tag(word) == WIRE_TAG_END) {
            const uint64_t *rest = words + chunk->position;
            taken = stream->fiber_depth ? relay_add_zones(stream, rest, last - chunk->position)
                                        : read_zones(stream, rest, last - chunk->position, word);
        } else if (wire_is_head(word)) {
            if (leaf_calls_may_start_at(word))
                taken = leaf_calls_read(stream, words + chunk->position, last - chunk->position);
            else if (plain_blocks_may_start_at(word))
                taken = plain_blocks_read(stream, words + chunk->position, last - chunk->position);
            if (!taken && !(taken = read_record(stream, chunk, word)))
                return DECODER_IN_RECORD;
        } else if (word == wire_seal(chunk->generation)) {
            return DECODER_AT_SEAL;
        } else if (word == wire_blank(chunk->generation, chunk->place.first + chunk->position) &&
                   (!is_final || !chunk->position || stream->is_over)) {
            return DECODER_AT_BLANK;
        }
        chunk->strays += !taken;
        chunk->position += taken ? taken : 1;
    }
    return DECODER_AT_END;
}

enum decoder_stop decoder_read(struct stream *stream, struct chunk *chunk, bool is_final) {
    uint32_t strays = chunk->strays;
    enum decoder_stop stop = read_words(stream, chunk, is_final);
    stream_count(stream, LOSS_OVERWRITTEN, chunk->strays && !strays);
    return stop;
}
