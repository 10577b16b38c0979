#include "analysis/code/loops.h"

#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"

// A longer jump leads off any screen, and is no loop that anyone would tune.
enum { LONGEST_LOOP = 4096, LONGEST_ARROW = 200 };

// A compiler also jumps back from a rare branch that it has moved to the end. That is no loop, as
// the code in between does not lead there again.
static bool leads_back(const struct listed_part *part, size_t first, size_t last) {
    bool is_reached[LONGEST_LOOP] = {true};
    for (size_t i = first; i < last; i++) {
        const struct listed_instruction *at = &part->instructions.items[i];
        if (!is_reached[i - first])
            continue;
        if (at->code.flow == FLOW_JUMP && !at->code.target) // through a table
            return true;
        is_reached[i + 1 - first] |= at->code.flow < FLOW_JUMP;
        if (at->jump > i && at->jump <= last + 1)
            is_reached[at->jump - 1 - first] = true;
    }
    return is_reached[last - first];
}

void loops_find(struct listed_part *part) {
    size_t count = part->instructions.count, *ends = memory_zeroed(count + 1, sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        size_t jump = part->instructions.items[i].jump;
        if (jump && jump <= i + 1 && i + 1 - jump < LONGEST_LOOP && leads_back(part, jump - 1, i))
            ends[jump - 1] = i + 1;
    }
    for (size_t first = 0; first < count; first++) {
        if (!ends[first])
            continue;
        struct loop loop = {first, ends[first] - 1, 0};
        for (size_t i = first; i <= loop.last; i++) {
            part->instructions.items[i].loop_depth++;
            add_capped(&loop.total, part->instructions.items[i].total);
        }
        ARRAY_PUSH(&part->loops, loop);
    }
    free(ends);
}

struct arrow {
    size_t top, bottom, to;
};

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

// The last lane has the heads.
struct cells {
    uint8_t lanes[ARROW_LANES + 1];
};

static int compare_arrows(const void *first, const void *second) {
    const struct arrow *a = first, *b = second;
    return a->bottom - a->top != b->bottom - b->top
               ? COMPARE(a->bottom - a->top, b->bottom - b->top)
               : COMPARE(a->top, b->top);
}

static bool is_free(const struct cells *rows, struct arrow arrow, size_t lane) {
    for (size_t i = arrow.top; i <= arrow.bottom; i++)
        if (rows[i].lanes[lane] & (UP | DOWN))
            return false;
    return true;
}

static void draw_end(struct cells *row, size_t lane, bool is_head) {
    row->lanes[lane] |= RIGHT;
    while (++lane < ARROW_LANES)
        row->lanes[lane] |= LEFT | RIGHT;
    row->lanes[ARROW_LANES] |= is_head ? RIGHT : LEFT;
}

// Returns its lane, or ARROW_LANES.
static size_t draw(struct cells *rows, struct arrow arrow) {
    for (size_t lane = ARROW_LANES; lane--;) {
        if (!is_free(rows, arrow, lane))
            continue;
        for (size_t i = arrow.top; i <= arrow.bottom; i++)
            rows[i].lanes[lane] |= (i > arrow.top ? UP : 0) | (i < arrow.bottom ? DOWN : 0);
        draw_end(&rows[arrow.top], lane, arrow.to == arrow.top);
        draw_end(&rows[arrow.bottom], lane, arrow.to == arrow.bottom);
        return lane;
    }
    return ARROW_LANES;
}

struct arrow_text *arrows_draw(const struct listed_part *part) {
    static const char *const shapes[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                         "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    size_t count = part->instructions.count, first_lane = ARROW_LANES;
    ARRAY(struct arrow) arrows = {0};
    for (size_t i = 0; i < count; i++) {
        size_t to = part->instructions.items[i].jump - 1;
        if (to < count && to != i && max_u64(i, to) - min_u64(i, to) <= LONGEST_ARROW)
            ARRAY_PUSH(&arrows, (struct arrow){min_u64(i, to), max_u64(i, to), to});
    }
    ARRAY_SORT(&arrows, compare_arrows);
    struct cells *rows = memory_zeroed(count + 1, sizeof *rows);
    ARRAY_EACH (arrow, &arrows)
        first_lane = min_u64(first_lane, draw(rows, *arrow));
    struct arrow_text *texts = memory_zeroed(count + 1, sizeof *texts);
    for (size_t i = 0; i < count && arrows.count; i++) {
        char *end = texts[i].text;
        for (size_t lane = first_lane; lane <= ARROW_LANES; lane++) {
            const char *shape = lane == ARROW_LANES && rows[i].lanes[lane] & RIGHT
                                    ? "→"
                                    : shapes[rows[i].lanes[lane]];
            end = (char *)memcpy(end, shape, strlen(shape) + 1) + strlen(shape);
        }
    }
    free(rows);
    ARRAY_FREE(&arrows);
    return texts;
}
