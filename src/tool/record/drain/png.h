// Makes a PNG file of a thumbnail. It is not compressed: the trace's blocks are, and that also
// finds what one frame shares with the next.
#pragma once

#include "base/bytes.h"

// The pixels are those of wire/thumbnails.h, and no more of them than it allows.
void png_put(struct bytes *out, const uint8_t *pixels, uint32_t width, uint32_t height);
