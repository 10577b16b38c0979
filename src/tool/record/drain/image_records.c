#include "record/drain/image_records.h"

#include "base/base64.h"
#include "record/drain/png.h"
#include "wire/thumbnails.h"

bool image_records_take(struct stream *stream, const struct record *record) {
    uint64_t width = record->values[0], height = record->values[1];
    if (width > WIRE_THUMBNAIL_LONG_SIDE || height > WIRE_THUMBNAIL_LONG_SIDE ||
        width * height > WIRE_THUMBNAIL_MOST_PIXELS || record->length != 2 * width * height)
        return false;
    if (!record->length)
        return true; // the program had no room for it, and has counted that
    struct bytes png = {0}, text = {0};
    png_put(&png, (const uint8_t *)record->text, width, height);
    base64_put(&text, png.items, png.count);
    bytes_put_string(&text, "");
    trace_writer_add(stream->context->writer, TRACE_FRAME_IMAGES,
                     &(struct trace_frame_image){stream->time_ns, stream->task.thread,
                                                 (uint8_t)record->values[2], width, height,
                                                 (const char *)text.items});
    ARRAY_FREE(&png);
    ARRAY_FREE(&text);
    return true;
}
