#include "symbols/debug_frame.h"

enum { FIELD = 4, VERSION = 2 * FIELD, LATER_SIZES = 2 };

static uint32_t field_at(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

// With its length. 0 at the terminator, and for one in the 64-bit form or past the end.
static size_t entry_size(const uint8_t *bytes, size_t at, size_t size) {
    uint32_t length = size - at >= FIELD ? field_at(bytes + at) : 0;
    return length >= FIELD && length <= size - at - FIELD ? (size_t)length + FIELD : 0;
}

// Version 4 has the sizes of an address and a segment after its augmentation. What moves up over
// them is followed by instructions that do nothing.
static void convert_common_entry(uint8_t *entry, size_t size) {
    memset(entry + FIELD, 0, FIELD);
    uint8_t *end = size > VERSION + 1 ? memchr(entry + VERSION + 1, 0, size - VERSION - 1) : NULL;
    if (!end || entry[VERSION] != 4 || end + LATER_SIZES >= entry + size)
        return;
    entry[VERSION] = 3;
    memmove(end + 1, end + 1 + LATER_SIZES, (size_t)(entry + size - end) - 1 - LATER_SIZES);
    memset(entry + size - LATER_SIZES, 0, LATER_SIZES);
}

// A description points to its common entry from the section's start, and not back from itself.
void frames_append_debug_frame(struct bytes *frames, const uint8_t *section, size_t size) {
    size_t start = 0;
    for (size_t step; (step = entry_size(frames->items, start, frames->count));)
        start += step;
    frames->count = start;
    bytes_put(frames, section, size);
    for (size_t at = 0, step; (step = entry_size(section, at, size)); at += step) {
        uint8_t *entry = frames->items + start + at;
        uint32_t common = field_at(entry + FIELD), back = (uint32_t)(at + FIELD) - common;
        if (common == UINT32_MAX)
            convert_common_entry(entry, step);
        else
            memcpy(entry + FIELD, &back, sizeof back);
    }
}
