// The thumbnail of a frame. Its rows go from the top, and a pixel is two bytes, the low one first:
// 5 bits of red, then 6 of green and 5 of blue.
#pragma once

enum {
    WIRE_THUMBNAIL_LONG_SIDE = 128,
    WIRE_THUMBNAIL_SHORT_SIDE = 72,
    WIRE_THUMBNAIL_MOST_PIXELS = WIRE_THUMBNAIL_LONG_SIDE * WIRE_THUMBNAIL_SHORT_SIDE,
};
