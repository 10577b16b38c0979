// Events at a given grain: those at least two grains long stay whole, and the others merge into
// one cell per grain. So the size of a row follows the number of grains, not of events.
#pragma once

#include "analysis/sums.h"
#include "base/array.h"
#include "base/map.h"

#include <stdbool.h>

// A row is the cells of one owner and depth. What those two and the label mean is up to the layer.
struct cell {
    uint32_t owner, depth;
    int64_t from_ns, to_ns;
    uint64_t count; // of the events that start in it; 0 in what only continues one
    int64_t busy_ns, longest_ns;
    uint32_t label;         // of the longest
    double low, high, last; // of a plot
};

static inline struct cell cell_of_event(uint32_t owner, uint32_t depth, int64_t start_ns,
                                        int64_t dur_ns, uint32_t label) {
    dur_ns = capped_duration(dur_ns);
    return (struct cell){owner, depth, start_ns, start_ns + dur_ns, 1, dur_ns, dur_ns, label,
                         0,     0,     0};
}

enum { OUTLINE_RECENT_ROWS = 16 };

// Zero-initialised it is empty, and has a grain of 1 ns.
struct outline {
    unsigned shift; // log2 of the grain
    size_t budget;  // if not 0, the grain grows until about this many cells are enough
    ARRAY(struct cell) cells;

    struct map last_by_row;                      // an index of `cells`, plus 1
    uint32_t last_by_depth[OUTLINE_RECENT_ROWS]; // likewise; spares most look-ups
};

// Fastest if each row's cells come in order of time.
void outline_add(struct outline *outline, const struct cell *cell);
// Sorts the cells by row and time, and joins the pieces of each long event.
void outline_finish(struct outline *outline);
void outline_free(struct outline *outline);

static inline bool outline_is_long(const struct outline *outline, int64_t dur_ns) {
    return dur_ns >> outline->shift >= 2;
}

static inline bool outline_is_whole(const struct outline *outline, const struct cell *cell) {
    return outline_is_long(outline, cell->longest_ns) &&
           outline_is_long(outline, cell->to_ns - cell->from_ns);
}

static inline bool cells_share_row(const struct cell *a, const struct cell *b) {
    return a->owner == b->owner && a->depth == b->depth;
}

void cell_absorb(struct cell *cell, const struct cell *other);
