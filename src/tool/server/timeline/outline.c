#include "server/timeline/outline.h"

#include "base/memory.h"
#include "base/numbers.h"

enum { CELLS_PER_ROW = 8, COARSEST_SHIFT = 61 };

void cell_absorb(struct cell *cell, const struct cell *other) {
    if (other->longest_ns > cell->longest_ns) {
        cell->longest_ns = other->longest_ns;
        cell->label = other->label;
    }
    if (other->to_ns >= cell->to_ns) {
        cell->to_ns = other->to_ns;
        cell->last = other->last;
    }
    cell->from_ns = min_i64(cell->from_ns, other->from_ns);
    cell->count += other->count;
    add_capped(&cell->busy_ns, other->busy_ns);
    cell->low = other->low < cell->low ? other->low : cell->low;
    cell->high = other->high > cell->high ? other->high : cell->high;
}

static bool share_grain(const struct outline *outline, const struct cell *a, const struct cell *b) {
    return cells_share_row(a, b) && a->from_ns >> outline->shift == b->from_ns >> outline->shift;
}

static int compare_cells(const void *first, const void *second) {
    const struct cell *a = first, *b = second;
    if (!cells_share_row(a, b))
        return COMPARE(map_pair_key(a->owner, a->depth), map_pair_key(b->owner, b->depth));
    return a->from_ns != b->from_ns ? COMPARE(a->from_ns, b->from_ns) : COMPARE(b->count, a->count);
}

static int compare_entries(const void *first, const void *second) {
    return COMPARE(((const struct map_entry *)first)->key, ((const struct map_entry *)second)->key);
}

// Most rows are in order already, so the cells are only dealt out to their rows.
static void sort_cells(struct outline *outline) {
    struct map places = {0}; // by row: first how many cells, and then the next one's index plus 1
    ARRAY_EACH (cell, &outline->cells)
        add_capped_by_key(&places, map_pair_key(cell->owner, cell->depth), 1);
    if (!places.entries)
        return;
    ARRAY(struct map_entry) rows = {0};
    MAP_EACH (entry, &places)
        ARRAY_PUSH(&rows, *entry);
    ARRAY_SORT(&rows, compare_entries);
    size_t count = 0;
    ARRAY_EACH (row, &rows) {
        map_put(&places, row->key, count + 1);
        count += row->value;
    }
    struct cell *sorted = memory_resize(NULL, outline->cells.capacity, sizeof *sorted);
    ARRAY_EACH (cell, &outline->cells)
        sorted[map_probe(&places, map_pair_key(cell->owner, cell->depth))->value++ - 1] = *cell;
    free(outline->cells.items);
    outline->cells.items = sorted;
    ARRAY_EACH (row, &rows) {
        size_t ordered = 1;
        while (ordered < row->value && compare_cells(&sorted[ordered - 1], &sorted[ordered]) <= 0)
            ordered++;
        if (ordered < row->value)
            qsort(sorted, row->value, sizeof *sorted, compare_cells);
        sorted += row->value;
    }
    ARRAY_FREE(&rows);
    map_free(&places);
}

// A zone that spans several blocks or tiles comes in pieces, of which only the first counts.
static void join_pieces(struct outline *outline) {
    struct cell *cells = outline->cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < outline->cells.count; i++) {
        struct cell cell = cells[i];
        while (kept && !cell.count && outline_is_long(outline, cell.longest_ns) &&
               cells_share_row(&cells[kept - 1], &cell) && cells[kept - 1].label == cell.label &&
               cells[kept - 1].to_ns >= cell.from_ns)
            cell_absorb(&cell, &cells[--kept]);
        cells[kept++] = cell;
    }
    outline->cells.count = kept;
}

static void merge_short(struct outline *outline) {
    struct cell *cells = outline->cells.items;
    size_t kept = 0;
    for (size_t i = 0; i < outline->cells.count; i++) {
        if (kept && share_grain(outline, &cells[kept - 1], &cells[i]) &&
            !outline_is_whole(outline, &cells[kept - 1]) && !outline_is_whole(outline, &cells[i]))
            cell_absorb(&cells[kept - 1], &cells[i]);
        else
            cells[kept++] = cells[i];
    }
    outline->cells.count = kept;
}

void outline_finish(struct outline *outline) {
    sort_cells(outline);
    join_pieces(outline);
    merge_short(outline);
    map_free(&outline->last_by_row);
    memset(outline->last_by_depth, 0, sizeof outline->last_by_depth);
}

// No finer grain can leave as few as `wanted` of the sorted cells.
static unsigned least_shift_for(const struct outline *outline, size_t wanted) {
    size_t meeting_at[65] = {0}; // neighbours, by the first shift at which they share a grain
    const struct cell *cells = outline->cells.items;
    for (size_t i = 1; i < outline->cells.count; i++)
        if (cells_share_row(&cells[i - 1], &cells[i])) {
            uint64_t difference = (uint64_t)(cells[i - 1].from_ns ^ cells[i].from_ns);
            meeting_at[difference ? 64 - __builtin_clzll(difference) : 0]++;
        }
    unsigned shift = 0;
    for (size_t left = outline->cells.count - meeting_at[0];
         left > wanted && shift < COARSEST_SHIFT;)
        left -= meeting_at[++shift];
    return shift;
}

static void make_room(struct outline *outline) {
    outline->budget = max_u64(outline->budget, CELLS_PER_ROW * outline->last_by_row.count);
    outline_finish(outline);
    unsigned least_shift = least_shift_for(outline, outline->budget / 2);
    while (outline->cells.count > outline->budget / 2 && outline->shift < COARSEST_SHIFT) {
        outline->shift = (unsigned)max_u64(outline->shift + 1, least_shift);
        merge_short(outline);
    }
}

static struct cell *last_of_row(struct outline *outline, const struct cell *cell) {
    size_t position = outline->last_by_depth[cell->depth % OUTLINE_RECENT_ROWS];
    if (!position || !cells_share_row(&outline->cells.items[position - 1], cell))
        position = map_get(&outline->last_by_row, map_pair_key(cell->owner, cell->depth));
    return position ? &outline->cells.items[position - 1] : NULL;
}

void outline_add(struct outline *outline, const struct cell *cell) {
    struct cell *last = last_of_row(outline, cell);
    if (last && share_grain(outline, last, cell) && !outline_is_long(outline, last->longest_ns) &&
        !outline_is_long(outline, cell->longest_ns)) {
        cell_absorb(last, cell);
        return;
    }
    if (outline->budget && outline->cells.count == outline->budget)
        make_room(outline);
    ARRAY_PUSH(&outline->cells, *cell);
    map_put(&outline->last_by_row, map_pair_key(cell->owner, cell->depth), outline->cells.count);
    outline->last_by_depth[cell->depth % OUTLINE_RECENT_ROWS] = (uint32_t)outline->cells.count;
}

void outline_free(struct outline *outline) {
    ARRAY_FREE(&outline->cells);
    map_free(&outline->last_by_row);
    *outline = (struct outline){0};
}
