#include "record/drain/png.h"

#include <pthread.h>

static uint32_t crc_steps[256];

static void make_crc_steps(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        crc_steps[byte] = crc;
    }
}

static uint32_t crc_of(const uint8_t *bytes, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_crc_steps);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ crc_steps[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static uint32_t adler_of(const uint8_t *bytes, size_t size) {
    uint64_t sum = 1, sum_of_sums = 0;
    for (size_t i = 0; i < size; i++)
        sum_of_sums += sum += bytes[i];
    return (uint32_t)(sum_of_sums % 65521 << 16 | sum % 65521);
}

static void put_word(struct bytes *out, uint32_t word) {
    bytes_put(out, (uint8_t[]){word >> 24, word >> 16, word >> 8, word}, 4);
}

// Returns what end_chunk() needs.
static size_t begin_chunk(struct bytes *out, const char *type, uint32_t size) {
    put_word(out, size);
    bytes_put_text(out, type);
    return out->count - strlen(type);
}

static void end_chunk(struct bytes *out, size_t start) {
    put_word(out, crc_of(out->items + start, out->count - start));
}

// Each byte is the difference from the pixel to its left.
static void put_row(struct bytes *out, const uint8_t *pixels, size_t width) {
    enum { FILTER_SUB = 1 };
    ARRAY_RESERVE(out, out->count + 1 + 3 * width);
    out->items[out->count++] = FILTER_SUB;
    uint8_t left[3] = {0};
    for (size_t x = 0; x < width; x++) {
        unsigned pixel = pixels[2 * x] | pixels[2 * x + 1] << 8;
        unsigned red = pixel >> 11, green = pixel >> 5 & 63, blue = pixel & 31;
        uint8_t rgb[3] = {red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2};
        for (size_t i = 0; i < 3; i++)
            out->items[out->count++] = rgb[i] - left[i];
        memcpy(left, rgb, sizeof left);
    }
}

// A zlib stream of one stored block.
static void put_rows(struct bytes *out, const uint8_t *pixels, uint32_t width, uint32_t height) {
    uint32_t size = height * (1 + 3 * width);
    const uint8_t header[] = {0x78, 1, 1, size, size >> 8, ~size, ~size >> 8};
    size_t chunk = begin_chunk(out, "IDAT", sizeof header + size + 4);
    bytes_put(out, header, sizeof header);
    for (size_t y = 0; y < height; y++)
        put_row(out, pixels + 2 * y * width, width);
    put_word(out, adler_of(out->items + out->count - size, size));
    end_chunk(out, chunk);
}

void png_put(struct bytes *out, const uint8_t *pixels, uint32_t width, uint32_t height) {
    static const uint8_t rgb_of_8_bits[] = {8, 2, 0, 0, 0};
    bytes_put_text(out, "\x89PNG\r\n\x1a\n");
    size_t chunk = begin_chunk(out, "IHDR", 8 + sizeof rgb_of_8_bits);
    put_word(out, width);
    put_word(out, height);
    bytes_put(out, rgb_of_8_bits, sizeof rgb_of_8_bits);
    end_chunk(out, chunk);
    put_rows(out, pixels, width, height);
    end_chunk(out, begin_chunk(out, "IEND", 0));
}
