// What an HTML export holds beside the trace. `weft export` writes it, and the engine reads it.
//
// The trace's name comes first, as a string, and then as a varint the size of the file that it was
// imported from, or 0. Each source file follows as its name in the trace, and then as varints the
// time of its last change, its size, and that of its zstd frame; then the frame.
#pragma once

#include "base/bytes.h"

struct packed_source {
    const char *name;
    int64_t modified_s;
    size_t size, packed_size;
    const uint8_t *packed;
};

static inline void packed_source_write(struct bytes *out, const struct packed_source *source) {
    bytes_put_string(out, source->name);
    bytes_put_varint(out, zigzag_encode(source->modified_s));
    bytes_put_varint(out, source->size);
    bytes_put_varint(out, source->packed_size);
    bytes_put(out, source->packed, source->packed_size);
}

// False after the last one. It points into the reader's memory.
static inline bool packed_source_read(struct byte_reader *in, struct packed_source *source) {
    source->name = read_string(in);
    source->modified_s = zigzag_decode(read_varint(in));
    source->size = (size_t)read_varint(in);
    source->packed_size = (size_t)read_varint(in);
    source->packed = read_bytes(in, source->packed_size);
    return !in->failed;
}
