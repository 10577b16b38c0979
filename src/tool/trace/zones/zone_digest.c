#include "trace/zones/zone_digest.h"

#include <string.h>

struct digest {
    struct zone_decoder *decoder;
    struct digester *digester;
    struct tile *tile;
};

// Between two events of the run.
struct position {
    const uint8_t *steps, *begins, *ends;
    int64_t time_ns;
    uint32_t site; // that begins next, or 0
};

static inline uint64_t take_varint(const uint8_t **next) {
    uint64_t value = *(*next)++;
    if (__builtin_expect(value < 0x80, 1))
        return value;
    // Each byte also takes back the mark of the one before it.
    for (unsigned shift = 7; (*next)[-1] & 0x80; shift += 7)
        value += ((uint64_t) * (*next)++ - 1) << shift;
    return value;
}

static inline struct path_tally *tally_of(struct digester *digester, size_t depth, uint32_t site) {
    uint32_t parent = digester->parents.items[depth];
    struct path_tally *tally = path_summary_recent(&digester->paths, parent, site);
    return tally ? tally : path_summary_find(&digester->paths, &digester->sites, parent, site);
}

static inline void enter(struct digester *digester, size_t depth, uint32_t site) {
    struct path_tally *tally = tally_of(digester, depth, site);
    ARRAY_RESERVE(&digester->parents, depth + 2);
    digester->parents.items[depth + 1] = tally->number;
    site_tally_enter(tally->site);
}

__attribute__((always_inline)) static inline void add_zone(struct digest digest,
                                                           struct tile_column *column,
                                                           struct open_zone zone, size_t depth,
                                                           int64_t dur_ns, bool is_parent) {
    struct path_tally *tally = tally_of(digest.digester, depth, zone.site);
    if (is_parent)
        site_tally_leave(tally->site);
    path_tally_add(tally, zone.start_ns, dur_ns, zone.child_ns);
    if (__builtin_expect(tile_column_add(column, depth, zone.site, zone.start_ns, dur_ns), 1))
        return;
    struct trace_zone whole = {
        .start_ns = zone.start_ns, .dur_ns = dur_ns, .site = zone.site, .depth = (uint32_t)depth};
    tile_add_piece(digest.tile, zone_piece_of(digest.decoder, &whole));
    *column = tile_column_at(digest.tile, zone.start_ns + dur_ns);
}

// Several times, or a mix of sites would mispredict this. The column has room behind its end.
static inline bool is_repeated(const uint8_t *steps, uint64_t step) {
    uint32_t next;
    memcpy(&next, steps, sizeof next);
    return next == step * 0x01010101 && step <= INT8_MAX;
}

// A zone in a hot loop is followed by more of its site. This takes those whose times fit a byte
// and set no record, with their sums in registers. `step` must fit one too.
static inline void add_repeats(struct position *at, uint8_t step, struct path_tally *tally,
                               struct tile_cell *cell, int64_t to_ns) {
    struct site_tally *site = tally->site;
    int64_t min_ns = site->figures.min_ns, total_ns = 0, time_ns = at->time_ns;
    int64_t max_ns = min_i64(min_i64(site->figures.max_ns, cell->longest_ns), INT8_MAX);
    size_t count = 0;
    for (; at->steps[count] == step; count++) {
        int64_t gap_ns = at->begins[count], dur_ns = at->ends[count];
        if (gap_ns > INT8_MAX || dur_ns < min_ns || dur_ns > max_ns ||
            time_ns + gap_ns + dur_ns >= to_ns)
            break;
        time_ns += gap_ns + dur_ns;
        total_ns += dur_ns;
        site->buckets[dur_ns]++;
    }
    *at = (struct position){at->steps + count, at->begins + count, at->ends + count, time_ns,
                            at->site};
    site->figures.total_ns += total_ns;
    tally->self_ns += total_ns;
    tally->count += (uint32_t)count;
    cell->busy_ns += total_ns;
    cell->count += count;
}

// At the highest rates, zones without children follow one another. This takes them as far as the
// column reaches, in a loop that calls nothing and so has all in registers. Returns their time.
static inline int64_t add_leaves(struct position *position,
                                 const struct path_summary_builder *paths, uint32_t parent,
                                 struct tile_cell *cell, int64_t to_ns) {
    struct position at = *position;
    struct tile_cell sum = *cell;
    for (struct position next = at; at.site; at = next) {
        uint64_t step = take_varint(&next.steps);
        struct path_tally *tally = path_summary_recent(paths, parent, at.site);
        if ((step & STEP_MANY_ENDS) != 1 || !tally)
            break;
        int64_t start_ns = at.time_ns + (int64_t)take_varint(&next.begins);
        int64_t dur_ns = (int64_t)take_varint(&next.ends);
        if ((next.time_ns = start_ns + dur_ns) >= to_ns || dur_ns > sum.longest_ns)
            break;
        path_tally_add(tally, start_ns, dur_ns, 0);
        sum.count++;
        sum.busy_ns += dur_ns;
        next.site = (uint32_t)(step >> STEP_END_BITS);
        if (__builtin_expect(is_repeated(next.steps, step), 0) && next.site == at.site)
            add_repeats(&next, (uint8_t)step, tally, &sum, to_ns);
    }
    int64_t total_ns = sum.busy_ns - cell->busy_ns;
    *position = at;
    *cell = sum;
    return total_ns;
}

static void add_ended_zones(struct digest digest) {
    struct zone_decoder *decoder = digest.decoder;
    const struct byte_reader *columns = decoder->columns;
    struct position at = {columns[ZONE_STEPS].next, columns[ZONE_BEGIN_DELTAS].next,
                          columns[ZONE_END_DELTAS].next, decoder->time_ns, decoder->site_due};
    struct tile_column column = {0};
    int64_t child_ns = 0; // that the innermost open zone has yet to be told of
    size_t depth = decoder->open.count;
    for (uint64_t ends_due = decoder->ends_due;;) {
        for (; ends_due; ends_due--) {
            struct open_zone zone = decoder->open.items[--depth];
            at.time_ns += (int64_t)take_varint(&at.ends);
            zone.child_ns += child_ns;
            child_ns = at.time_ns - zone.start_ns;
            add_zone(digest, &column, zone, depth, child_ns, true);
        }
        if (!at.site)
            break;
        at.time_ns += (int64_t)take_varint(&at.begins);
        struct open_zone zone = {.start_ns = at.time_ns, .site = at.site};
        uint64_t step = take_varint(&at.steps);
        at.site = (uint32_t)(step >> STEP_END_BITS);
        if (!(ends_due = step & STEP_MANY_ENDS)) {
            ARRAY_RESERVE(&decoder->open, depth + 1);
            if (depth)
                decoder->open.items[depth - 1].child_ns += child_ns;
            child_ns = 0;
            enter(digest.digester, depth, zone.site);
            decoder->open.items[depth++] = zone;
            continue;
        }
        int64_t dur_ns = (int64_t)take_varint(&at.ends);
        add_zone(digest, &column, zone, depth, dur_ns, false);
        at.time_ns += dur_ns;
        child_ns += dur_ns;
        if (ends_due-- == STEP_MANY_ENDS)
            ends_due += take_varint(&at.steps);
        if (!ends_due && depth < column.rows && at.time_ns >= column.from_ns)
            child_ns +=
                add_leaves(&at, &digest.digester->paths, digest.digester->parents.items[depth],
                           tile_column_cell(&column, depth), column.to_ns);
    }
    decoder->open.count = depth;
}

void zone_digest(struct zone_decoder *decoder, struct digester *digester, struct tile *tile) {
    ARRAY_EXTEND(&digester->parents, 1);
    for (size_t depth = 0; depth < decoder->open.count; depth++)
        enter(digester, depth, decoder->open.items[depth].site);
    add_ended_zones((struct digest){decoder, digester, tile});
    while (decoder->open.count) {
        struct trace_zone zone = zone_decoder_abandon(decoder, tile->last_ns);
        site_tally_leave(tally_of(digester, zone.depth, zone.site)->site);
        tile_add_piece(tile, zone_piece_of(decoder, &zone));
    }
}

void digester_free(struct digester *digester) {
    site_summary_builder_free(&digester->sites);
    path_summary_builder_free(&digester->paths);
    ARRAY_FREE(&digester->parents);
}
