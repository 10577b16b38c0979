// The loops of a function's code, and arrows for its jumps.
#pragma once

#include "analysis/code/listing.h"

// Sets the part's `loops`, and each instruction's depth.
void loops_find(struct listed_part *part);

enum { ARROW_LANES = 5, ARROW_TEXT_BYTES = 3 * (ARROW_LANES + 1) + 1 };

// What to draw in front of each instruction, in box characters of one width. Short jumps have the
// inner lanes, and one that finds no lane has no arrow. Release with free().
struct arrow_text {
    char text[ARROW_TEXT_BYTES];
};
struct arrow_text *arrows_draw(const struct listed_part *part);
