#include "convert/export/protobuf.h"

#include "base/text.h"

enum wire_type { VARINT = 0, FIXED_64 = 1, DELIMITED = 2 };

static void put_tag(struct bytes *out, unsigned field, enum wire_type type) {
    bytes_put_varint(out, field << 3 | type);
}

void proto_integer(struct bytes *out, unsigned field, uint64_t value) {
    put_tag(out, field, VARINT);
    bytes_put_varint(out, value);
}

void proto_fixed(struct bytes *out, unsigned field, uint64_t bits) {
    put_tag(out, field, FIXED_64);
    for (size_t i = 0; i < sizeof bits; i++)
        ARRAY_PUSH(out, (uint8_t)(bits >> i * 8));
}

void proto_real(struct bytes *out, unsigned field, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    proto_fixed(out, field, bits);
}

void proto_text(struct bytes *out, unsigned field, const char *text) {
    size_t begun = proto_begin(out, field);
    char *copy = string_copy(text);
    for (char *rest = copy; rest;) {
        text_put_printable(out, strsep(&rest, "\n"));
        if (rest)
            ARRAY_PUSH(out, '\n');
    }
    free(copy);
    proto_end(out, begun);
}

// Leaves one byte for the length, which is enough for most.
size_t proto_begin(struct bytes *out, unsigned field) {
    put_tag(out, field, DELIMITED);
    ARRAY_PUSH(out, 0);
    return out->count;
}

void proto_end(struct bytes *out, size_t begun) {
    uint8_t length[VARINT_MAX_BYTES];
    size_t size = out->count - begun, extra = (size_t)(varint_write(length, size) - length) - 1;
    if (extra) {
        ARRAY_EXTEND(out, out->count + extra);
        memmove(out->items + begun + extra, out->items + begun, size);
    }
    memcpy(out->items + begun - 1, length, extra + 1);
}
