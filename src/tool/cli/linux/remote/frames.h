// What goes over the connection, after the relay's greeting: frames of a kind, a size and a
// payload.
#pragma once

#include "base/bytes.h"

#define GREETING "\nweft relay 1\n"

enum frame_kind {
    FRAME_ARGUMENTS = 1, // each with its NUL
    FRAME_INPUT,         // empty at the end. The next waits for FRAME_TAKEN.
    FRAME_SIGNAL,
    FRAME_PULSE,
    FRAME_CLOSED, // nobody reads those of the kind that it names any longer
    // From the relay.
    FRAME_OUTPUT,
    FRAME_ERRORS,
    FRAME_TRACE,
    FRAME_STARTED,
    FRAME_TAKEN,
    FRAME_STATUS,
};

enum { FRAME_HEAD_BYTES = 5, FRAME_READ_BYTES = 64 << 10, LARGEST_FRAME = 16 << 20 };
// Without a frame for that long, the relay takes the connection for lost.
enum { PULSE_MS = 2000, SILENCE_MS = 30000 };

struct link_frame {
    enum frame_kind kind;
    const uint8_t *bytes;
    uint32_t size;
};

static inline void frame_put(struct bytes *out, enum frame_kind kind, const void *bytes,
                             size_t size) {
    ARRAY_PUSH(out, (uint8_t)kind);
    bytes_put(out, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    bytes_put(out, bytes, size);
}

// Takes the frame at `*at`, if it is whole. One that is too large has the kind 0.
static inline bool frame_next(const struct bytes *in, size_t *at, struct link_frame *frame) {
    if (in->count - *at < FRAME_HEAD_BYTES)
        return false;
    *frame =
        (struct link_frame){(enum frame_kind)in->items[*at], in->items + *at + FRAME_HEAD_BYTES, 0};
    memcpy(&frame->size, in->items + *at + 1, sizeof frame->size);
    if (frame->size > LARGEST_FRAME)
        *frame = (struct link_frame){0};
    if (in->count - *at - FRAME_HEAD_BYTES < frame->size)
        return false;
    *at += FRAME_HEAD_BYTES + frame->size;
    return true;
}

// Appends what is there. False at the end, or on a failure.
bool read_some(int descriptor, struct bytes *in);
// Removes what it wrote. False on a failure.
bool write_some(int descriptor, struct bytes *out);
void close_if_open(int *descriptor);
