#include "trace/zones/zone_blocks.h"

#include "base/numbers.h"
#include "trace/writer_internal.h"
#include "trace/zones/zone_digest.h"

enum {
    FEWEST_ZONES_OF_OWN_BLOCK = 1024,
    SHARED_BLOCK_BYTES = 256 << 10,
    ZONES_PER_CELL = 128,  // keeps a tile small beside its block
    SUMMARY_SIZE_SHARE = 4 // a summary larger than a quarter of its block saves too little
};

static void write_shared(struct zone_blocks *blocks, struct trace_writer *writer,
                         const struct zone_run *run) {
    struct shared_zones *shared = &writer->shared_zones;
    pthread_mutex_lock(&shared->lock);
    if (!shared->columns[ZONE_RUNS].count)
        shared->header = (struct block_header){.type = BLOCK_ZONES, BLOCK_EMPTY_RANGE};
    shared->header.count += run->header.count;
    shared->header.flags |= run->header.flags;
    block_cover(&shared->header, run->header.first_ns, run->header.last_ns);
    for (size_t i = 0; i < ZONE_COLUMNS; i++)
        bytes_put(&shared->columns[i], run->columns[i].items, run->columns[i].count);
    blocks->shared_block = shared->blocks_written + 1;
    if (columns_size(shared->columns, ZONE_COLUMNS) >= SHARED_BLOCK_BYTES)
        shared_zones_write(writer);
    pthread_mutex_unlock(&shared->lock);
}

// A track's runs are in the file in their order.
static void write_earlier_runs(const struct zone_blocks *blocks, struct trace_writer *writer) {
    pthread_mutex_lock(&writer->shared_zones.lock);
    if (blocks->shared_block > writer->shared_zones.blocks_written)
        shared_zones_write(writer);
    pthread_mutex_unlock(&writer->shared_zones.lock);
}

// The run is read back. Tallies kept while encoding would take too much memory for each track.
static void summarize(struct block_buffer *buffer, const struct zone_run *run, struct tile *tile) {
    struct byte_reader columns[ZONE_COLUMNS];
    for (size_t i = 0; i < ZONE_COLUMNS; i++)
        columns[i] = byte_reader_of(run->columns[i].items, run->columns[i].count);
    struct zone_decoder *decoder = &buffer->decoder;
    zone_decoder_start(decoder, columns);
    zone_decoder_next_run(decoder);
    zone_digest(decoder, &buffer->digester, tile);
}

static bool is_small_beside(const struct bytes *columns, const struct zone_run *run) {
    return columns_size(columns, SUMMARY_COLUMNS) * SUMMARY_SIZE_SHARE <=
           columns_size(run->columns, ZONE_COLUMNS);
}

static void add_summary(struct block_buffer *buffer, const struct zone_run *run) {
    struct bytes *columns = buffer->digester.sites.columns;
    struct block_header header = run->header;
    header.type = BLOCK_SITE_SUMMARY;
    bool is_whole = site_summary_encode(&buffer->digester.sites, header.first_ns);
    path_summary_encode(&buffer->digester.paths, &columns[SUMMARY_PATHS]);
    if (!is_small_beside(columns, run))
        columns[SUMMARY_PATHS].count = 0;
    if (is_whole && is_small_beside(columns, run))
        block_buffer_add_block(buffer, header, columns, SUMMARY_COLUMNS, 0);
}

static void add_tile_block(struct block_buffer *buffer, const struct tile *tile, uint32_t track) {
    struct bytes columns[TILE_COLUMNS] = {{0}};
    struct block_header header = tile_encode(tile, track, columns);
    block_buffer_add_block(buffer, header, columns, TILE_COLUMNS, 0);
    columns_free(columns, TILE_COLUMNS);
}

// Writes and frees the tile, and then each one above it that this fills.
static void climb(struct zone_blocks *blocks, struct block_buffer *buffer, struct tile tile,
                  uint32_t track) {
    for (size_t level = 0;; level++) {
        add_tile_block(buffer, &tile, track);
        ARRAY_EXTEND(&blocks->tiles, level + 1);
        struct tile *above = &blocks->tiles.items[level];
        tile_merge(above, &tile);
        tile_free(&tile);
        if (above->merged < PYRAMID_FAN_OUT)
            return;
        tile = *above;
        *above = (struct tile){0};
    }
}

void zone_blocks_write(struct zone_blocks *blocks, struct trace_writer *writer,
                       const struct zone_run *run) {
    if (run->header.count < FEWEST_ZONES_OF_OWN_BLOCK) {
        write_shared(blocks, writer, run);
        return;
    }
    write_earlier_runs(blocks, writer);
    struct block_buffer *buffer = block_buffer_take(writer);
    block_buffer_add_block(buffer, run->header, run->columns, ZONE_COLUMNS, ZONE_NOISY_COLUMNS);
    // Blocks in memory are only ever cut, which makes summaries anew.
    if (!writer->file) {
        block_buffer_write_events(writer, buffer);
        return;
    }
    unsigned cells = (unsigned)min_u64(run->header.count / ZONES_PER_CELL, TILE_CELLS);
    struct tile tile = tile_make(run->start_ns, run->header.last_ns, cells);
    summarize(buffer, run, &tile);
    add_summary(buffer, run);
    climb(blocks, buffer, tile, run->header.track);
    block_buffer_write_events(writer, buffer);
}

void zone_blocks_finish(struct zone_blocks *blocks, struct trace_writer *writer, uint32_t track) {
    if (!blocks->tiles.count)
        return;
    struct block_buffer *buffer = block_buffer_take(writer);
    ARRAY_EACH (tile, &blocks->tiles) {
        if (tile->merged > 1)
            add_tile_block(buffer, tile, track);
        if (tile->merged && tile < ARRAY_LAST(&blocks->tiles))
            tile_merge(tile + 1, tile);
        tile_free(tile);
    }
    ARRAY_FREE(&blocks->tiles);
    block_buffer_write_events(writer, buffer);
}
