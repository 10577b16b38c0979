#include "base/utf16.h"

#include <stdbool.h>

enum { REPLACEMENT = 0xfffd, MOST_BYTES_PER_UNIT = 3 };

static uint8_t *put_character(uint8_t *out, uint32_t character) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (uint8_t)(leads[more] | character >> 6 * more);
    while (more--)
        *out++ = 0x80 | (character >> 6 * more & 0x3f);
    return out;
}

uint8_t *utf16_put_unit(uint8_t *out, uint32_t *high_surrogate, uint32_t unit) {
    uint32_t high = *high_surrogate;
    bool is_low = (unit & 0xfc00) == 0xdc00;
    *high_surrogate = (unit & 0xfc00) == 0xd800 ? unit : 0;
    if (high && is_low)
        out = put_character(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
    else if (high || is_low)
        out = put_character(out, REPLACEMENT);
    return is_low || *high_surrogate ? out : put_character(out, unit);
}

char *utf16_to_utf8(const void *units, size_t count) {
    const uint8_t *bytes = units;
    uint8_t *text = memory_zeroed(count + 1, MOST_BYTES_PER_UNIT), *out = text;
    uint32_t high_surrogate = 0;
    for (size_t i = 0; i < count; i++)
        out = utf16_put_unit(out, &high_surrogate, bytes[2 * i] | bytes[2 * i + 1] << 8);
    utf16_put_unit(out, &high_surrogate, 0);
    return (char *)text;
}
