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
// The piece must lie within the tile.
void tile_add_piece(struct tile *tile, struct zone_piece piece);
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

static inline void tile_cell_add(struct tile_cell *cell, struct tile_cell part) {
    cell->count += part.count;
    cell->busy_ns += part.busy_ns;
    if (__builtin_expect(part.longest_ns > cell->longest_ns || !cell->longest_site, 0)) {
        cell->longest_ns = part.longest_ns;
        cell->longest_site = part.longest_site;
    }
}

// The cells of one time, as a shortcut: nearly all zones are far shorter than a cell. It is valid
// until the tile next takes a piece, and zero-initialised it takes nothing.
struct tile_column {
    int64_t from_ns, to_ns;
    size_t rows;
    struct tile_cell *top;
};

struct tile_column tile_column_at(struct tile *tile, int64_t time_ns);

static inline struct tile_cell *tile_column_cell(const struct tile_column *column, size_t depth) {
    return (struct tile_cell *)((char *)column->top + depth * sizeof(struct tile_row));
}

// False if the zone has to be added as a piece.
static inline bool tile_column_add(const struct tile_column *column, size_t depth, uint32_t site,
                                   int64_t start_ns, int64_t dur_ns) {
    if (start_ns < column->from_ns || start_ns + dur_ns >= column->to_ns || depth >= column->rows)
        return false;
    tile_cell_add(tile_column_cell(column, depth), (struct tile_cell){1, dur_ns, dur_ns, site});
    return true;
}
