// The pyramid: coarse pictures of a track, so that drawing it never needs all of its zones.
//
// A tile divides a stretch of time into cells whose width is a power of two, a row per depth. Each
// zone block of a busy track has a tile, and every 16 tiles of a level have one above them.
#pragma once

#include "trace/columns.h"
#include "trace/zones/zone_codec.h"

enum {
    TILE_CELLS = 128, // in a row, at most
    TILE_ROWS = 128,  // deeper zones show only through their ancestors
    PYRAMID_FAN_OUT = 16,
};

enum { TILE_SHAPE, TILE_COUNTS, TILE_BUSY, TILE_LONGEST, TILE_SITES, TILE_COLUMNS };

struct tile_cell {
    uint64_t count;
    int64_t busy_ns, longest_ns;
    uint32_t longest_site; // 0 in an empty cell
};

struct tile_row {
    struct tile_cell cells[TILE_CELLS];
};

// Zero-initialised it is empty.
struct tile {
    int64_t first_ns, last_ns;
    unsigned shift;  // log2 of a cell's width
    unsigned merged; // how many tiles it has taken in
    ARRAY(struct tile_row) rows;
};

// An empty tile for that stretch, with 2 to `cells` cells in a row.
struct tile tile_make(int64_t first_ns, int64_t last_ns, unsigned cells);
// Takes the zones just read from a run that lies within the tile.
void tile_add_zones(struct tile *tile, struct zone_decoder *decoder, const struct trace_zone *zones,
                    size_t count);
// Takes in a later tile, and grows coarser as needed.
void tile_merge(struct tile *tile, const struct tile *later);
void tile_free(struct tile *tile);

// Appends to `columns`, and returns the block's header.
struct block_header tile_encode(const struct tile *tile, uint32_t track, struct bytes *columns);

// False if the block is malformed. `tile` must be empty, and is to be freed either way.
bool tile_decode(struct tile *tile, const struct block_header *header, struct byte_reader *columns);

static inline int64_t tile_cell_start(const struct tile *tile, size_t index) {
    return ((tile->first_ns >> tile->shift) + (int64_t)index) * (INT64_C(1) << tile->shift);
}
