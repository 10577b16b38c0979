// Covers zones with the coarsest tiles of the pyramid that are fine enough.
#include "trace/zones/zone_reader.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zones/pyramid.h"

// What is known of a track on the way from the end of the file to its start.
struct track_state {
    int64_t covered_from_ns; // by the tiles used so far
    int64_t last_event_ns;
};

struct walk {
    struct zone_reader reader;
    struct track_state *tracks;
    const struct trace_filter *filter;
    void (*visit)(void *context, const struct trace_cell *cell);
    void *context;
};

static void visit_cell(const struct walk *walk, struct trace_cell cell) {
    if (cell.start_ns < walk->filter->to_ns &&
        cell.start_ns + cell.width_ns >= walk->filter->from_ns &&
        trace_filter_has_thread(walk->filter, cell.thread))
        walk->visit(walk->context, &cell);
}

static void visit_piece(const struct walk *walk, uint32_t thread, struct zone_piece piece) {
    int64_t width_ns = piece.to_ns - piece.from_ns;
    visit_cell(walk, (struct trace_cell){thread, piece.depth, piece.from_ns, width_ns,
                                         piece.starts_here, width_ns, piece.dur_ns, piece.site});
}

static void visit_zone_block(struct walk *walk, struct block *block) {
    struct zone_reader *reader = &walk->reader;
    struct zone_decoder *decoder = &reader->decoder;
    if (!zone_reader_load(reader, block))
        return;
    while (zone_reader_next_run(reader)) {
        for (size_t count; (count = zone_reader_read(reader));)
            for (size_t i = 0; i < count; i++)
                visit_piece(walk, decoder->track, zone_piece_of(decoder, &reader->zones[i]));
        while (decoder->open.count && !decoder->failed) {
            struct trace_zone open = zone_reader_abandon(reader, decoder->time_ns);
            visit_piece(walk, decoder->track, zone_piece_of(decoder, &open));
        }
        struct track_state *track = &walk->tracks[decoder->track];
        track->last_event_ns = max_i64(track->last_event_ns, decoder->time_ns);
    }
}

static void visit_row(const struct walk *walk, const struct tile *tile, uint32_t thread,
                      uint32_t depth) {
    for (size_t i = 0; i < TILE_CELLS; i++) {
        const struct tile_cell *cell = &tile->rows.items[depth].cells[i];
        if (cell->longest_site)
            visit_cell(walk, (struct trace_cell){
                                 thread, depth, tile_cell_start(tile, i), INT64_C(1) << tile->shift,
                                 cell->count, cell->busy_ns, cell->longest_ns,
                                 checked_id(walk->reader.trace, TRACE_SITES, cell->longest_site)});
    }
}

static bool visit_tile(struct walk *walk, struct block *block, uint32_t thread) {
    struct block_loader *loader = &walk->reader.loader;
    struct tile tile = {0};
    if (block_load(walk->reader.trace, block, loader) &&
        !tile_decode(&tile, &block->header, loader->unpacker.columns))
        block_mark_damaged(walk->reader.trace, block);
    for (uint32_t depth = 0; depth < tile.rows.count && !block->damaged; depth++)
        visit_row(walk, &tile, thread, depth);
    tile_free(&tile);
    return !block->damaged;
}

// A tile follows all that it covers, so going backwards meets the coarsest first.
static void visit_block(struct walk *walk, struct block *block, int64_t resolution_ns) {
    const struct block_header *header = &block->header;
    uint32_t thread = checked_id(walk->reader.trace, TRACE_THREADS, header->track);
    struct track_state *track = &walk->tracks[thread];
    if (header->track && header->type == BLOCK_ZONES)
        track->last_event_ns = max_i64(track->last_event_ns, header->last_ns);
    if ((header->track && header->last_ns > track->covered_from_ns) ||
        !block_is_selected(walk->reader.trace, block, walk->filter))
        return;
    if (header->type == BLOCK_ZONES)
        visit_zone_block(walk, block);
    else if (header->type == BLOCK_TILE && resolution_ns >> min_u64(header->flags, 63) > 0 &&
             visit_tile(walk, block, thread))
        track->covered_from_ns = header->first_ns;
}

void trace_outline_zones(struct trace *trace, const struct trace_filter *filter,
                         int64_t resolution_ns,
                         void (*visit)(void *context, const struct trace_cell *cell),
                         void *context) {
    struct walk walk = {
        .reader.trace = trace, .filter = filter, .visit = visit, .context = context};
    size_t track_count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    walk.tracks = memory_zeroed(track_count, sizeof *walk.tracks);
    for (size_t i = 0; i < track_count; i++)
        walk.tracks[i] = (struct track_state){INT64_MAX, INT64_MIN};
    for (size_t i = trace->zone_blocks.count; i-- > 0;) {
        const struct block_header *span = &trace->zone_spans.items[i / BLOCKS_PER_SPAN];
        if (trace->left_open.count ||
            (span->first_ns < filter->to_ns && span->last_ns >= filter->from_ns))
            visit_block(&walk, &trace->zone_blocks.items[i], resolution_ns);
        else
            i -= i % BLOCKS_PER_SPAN;
    }
    // The runs have covered these up to their track's last event.
    ARRAY_EACH (zone, &trace->left_open) {
        int64_t from_ns = max_i64(zone->start_ns, walk.tracks[zone->thread].last_event_ns);
        visit_piece(&walk, zone->thread,
                    (struct zone_piece){from_ns, zone->start_ns + zone->dur_ns, zone->dur_ns,
                                        zone->depth, zone->site, false});
    }
    zone_reader_free(&walk.reader);
    free(walk.tracks);
}
