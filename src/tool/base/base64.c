#include "base/base64.h"

#include "base/numbers.h"

void base64_put(struct bytes *out, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    ARRAY_RESERVE(out, out->count + (size + 2) / 3 * 4);
    for (size_t at = 0; at < size; at += 3) {
        size_t count = min_u64(3, size - at);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            out->items[out->count++] = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
}
