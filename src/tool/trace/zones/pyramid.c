#include "trace/zones/pyramid.h"

#include "base/numbers.h"

static size_t cell_index(const struct tile *tile, int64_t time_ns) {
    return (size_t)((time_ns >> tile->shift) - (tile->first_ns >> tile->shift));
}

struct tile tile_make(int64_t first_ns, int64_t last_ns, unsigned cells) {
    struct tile tile = {.first_ns = first_ns, .last_ns = last_ns};
    while (cell_index(&tile, last_ns) >= cells)
        tile.shift++;
    return tile;
}

void tile_add_piece(struct tile *tile, struct zone_piece piece) {
    if (piece.depth >= tile->rows.count) {
        if (piece.depth >= TILE_ROWS)
            return;
        ARRAY_EXTEND(&tile->rows, piece.depth + 1);
    }
    struct tile_cell *cells = tile->rows.items[piece.depth].cells;
    size_t index = cell_index(tile, piece.from_ns), last = cell_index(tile, piece.to_ns);
    struct tile_cell part = {piece.starts_here, 0, piece.dur_ns, piece.site};
    for (; index < last; index++, part.count = 0) {
        part.busy_ns = tile_cell_start(tile, index + 1) - piece.from_ns;
        piece.from_ns += part.busy_ns;
        tile_cell_add(&cells[index], part);
    }
    part.busy_ns = piece.to_ns - piece.from_ns;
    tile_cell_add(&cells[last], part);
}

// A zone from the tile's first moment may be one that an earlier run began.
struct tile_column tile_column_at(struct tile *tile, int64_t time_ns) {
    size_t index = cell_index(tile, time_ns);
    return (struct tile_column){max_i64(tile_cell_start(tile, index), tile->first_ns + 1),
                                tile_cell_start(tile, index + 1), tile->rows.count,
                                tile->rows.count ? &tile->rows.items->cells[index] : NULL};
}

// `part` lies within `whole`, and its cells are no wider.
static void add_tile(struct tile *whole, const struct tile *part) {
    ARRAY_EXTEND(&whole->rows, part->rows.count);
    for (size_t depth = 0; depth < part->rows.count; depth++)
        for (size_t i = 0; i < TILE_CELLS; i++) {
            struct tile_cell cell = part->rows.items[depth].cells[i];
            if (cell.longest_site)
                tile_cell_add(
                    &whole->rows.items[depth].cells[cell_index(whole, tile_cell_start(part, i))],
                    cell);
        }
}

void tile_merge(struct tile *tile, const struct tile *later) {
    struct tile merged =
        tile_make(tile->merged ? tile->first_ns : later->first_ns, later->last_ns, TILE_CELLS);
    merged.shift = (unsigned)max_u64(merged.shift, max_u64(tile->shift, later->shift));
    merged.merged = tile->merged + 1;
    add_tile(&merged, tile);
    add_tile(&merged, later);
    tile_free(tile);
    *tile = merged;
}

void tile_free(struct tile *tile) {
    ARRAY_FREE(&tile->rows);
    *tile = (struct tile){0};
}

struct block_header tile_encode(const struct tile *tile, uint32_t track, struct bytes *columns) {
    size_t width = cell_index(tile, tile->last_ns) + 1;
    bytes_put_varint(&columns[TILE_SHAPE], tile->rows.count);
    ARRAY_EACH (row, &tile->rows)
        for (const struct tile_cell *cell = row->cells; cell < row->cells + width; cell++) {
            bytes_put_varint(&columns[TILE_SITES], cell->longest_site);
            if (!cell->longest_site)
                continue;
            bytes_put_varint(&columns[TILE_COUNTS], cell->count);
            bytes_put_varint(&columns[TILE_BUSY], (uint64_t)cell->busy_ns);
            bytes_put_varint(&columns[TILE_LONGEST], (uint64_t)cell->longest_ns);
        }
    return (struct block_header){.type = BLOCK_TILE,
                                 .flags = (uint16_t)tile->shift,
                                 .track = track,
                                 .first_ns = tile->first_ns,
                                 .last_ns = tile->last_ns};
}

bool tile_decode(struct tile *tile, const struct block_header *header,
                 struct byte_reader *columns) {
    *tile = (struct tile){header->first_ns, header->last_ns, header->flags % 62, 0, {0}};
    size_t width = cell_index(tile, tile->last_ns) + 1;
    uint64_t rows = read_varint(&columns[TILE_SHAPE]);
    if (rows > TILE_ROWS || width > TILE_CELLS)
        return false;
    ARRAY_EXTEND(&tile->rows, rows);
    ARRAY_EACH (row, &tile->rows)
        for (struct tile_cell *cell = row->cells; cell < row->cells + width; cell++) {
            cell->longest_site = (uint32_t)read_varint(&columns[TILE_SITES]);
            if (!cell->longest_site)
                continue;
            cell->count = read_varint(&columns[TILE_COUNTS]);
            cell->busy_ns = read_span(&columns[TILE_BUSY]);
            cell->longest_ns = read_span(&columns[TILE_LONGEST]);
        }
    for (size_t i = 0; i < TILE_COLUMNS; i++)
        if (columns[i].failed)
            return false;
    return true;
}
