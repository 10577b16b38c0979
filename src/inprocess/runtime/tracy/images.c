// Tracy's images of frames. They are shrunk here, at a cost that does not grow with their size.
#include "runtime/tracy/tracy.h"
#include "wire/thumbnails.h"

struct thumbnail {
    uint32_t is_used;
    uint16_t pixels[WIRE_THUMBNAIL_MOST_PIXELS];
};

struct size {
    uint32_t width, height;
};

static struct tracy_pool thumbnails = {.object_bytes = sizeof(struct thumbnail), .capacity = 64};

static uint32_t scaled(uint32_t length, uint32_t to, uint32_t from) {
    uint32_t result = (length * to + from / 2) / from;
    return result ? result : 1;
}

static struct size fitted(struct size image) {
    bool is_wide = image.width >= image.height;
    struct size room = {is_wide ? WIRE_THUMBNAIL_LONG_SIDE : WIRE_THUMBNAIL_SHORT_SIDE,
                        is_wide ? WIRE_THUMBNAIL_SHORT_SIDE : WIRE_THUMBNAIL_LONG_SIDE};
    if (image.width <= room.width && image.height <= room.height)
        return image;
    if (image.width * room.height >= image.height * room.width)
        return (struct size){room.width, scaled(image.height, room.width, image.width)};
    return (struct size){scaled(image.width, room.height, image.height), room.height};
}

// Red, green and blue get 16 bits each, so that one addition sums all three.
static uint64_t spread(const uint8_t *rgba) {
    return (uint64_t)rgba[0] << 32 | (uint64_t)rgba[1] << 16 | rgba[2];
}

// Of four pixels.
static uint16_t mean(uint64_t sums) {
    return (uint16_t)((sums >> 37 & 31) << 11 | (sums >> 20 & 63) << 5 | (sums >> 5 & 31));
}

// Each pixel is the mean of four, from the middles of the quarters of its area.
static void shrink(uint16_t *out, struct size to, const uint8_t *image, struct size from,
                   bool flips) {
    uint16_t columns[2 * WIRE_THUMBNAIL_LONG_SIDE];
    for (uint32_t x = 0; x < to.width; x++) {
        columns[2 * x] = (uint16_t)((4 * x + 1) * from.width / (4 * to.width));
        columns[2 * x + 1] = (uint16_t)((4 * x + 3) * from.width / (4 * to.width));
    }
    for (uint32_t y = 0; y < to.height; y++) {
        size_t row = flips ? to.height - 1 - y : y, stride = (size_t)from.width * 4;
        const uint8_t *upper = image + (4 * row + 1) * from.height / to.height / 4 * stride;
        const uint8_t *lower = image + (4 * row + 3) * from.height / to.height / 4 * stride;
        for (uint32_t x = 0; x < to.width; x++) {
            size_t left = (size_t)columns[2 * x] * 4, right = (size_t)columns[2 * x + 1] * 4;
            *out++ = mean(spread(upper + left) + spread(upper + right) + spread(lower + left) +
                          spread(lower + right));
        }
    }
}

void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset,
                               int32_t flip) {
    if (!tracy_is_active() || !image || !width || !height)
        return;
    struct thumbnail *thumbnail = tracy_pool_take(&thumbnails);
    if (!thumbnail) {
        // An empty one, which is counted as a loss.
        front_record(&(struct event){.kind = WIRE_FRAME_IMAGE, .text = "", .text_is_cut = true});
        return;
    }
    struct size from = {width, height}, to = fitted(from);
    shrink(thumbnail->pixels, to, image, from, flip);
    front_record(&(struct event){.kind = WIRE_FRAME_IMAGE,
                                 .values = {to.width, to.height, offset},
                                 .text = (const char *)thumbnail->pixels,
                                 .length = sizeof *thumbnail->pixels * to.width * to.height});
    tracy_pool_give(&thumbnails, thumbnail);
}
