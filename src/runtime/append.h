// Appending records to a thread's stream, and keeping its nesting right when there is no room.
#pragma once

#include "runtime/core.h"

// Stamps the first word with the time. `values` are the fields of a longer record, whose head
// `timeless` is. False if the record was dropped.
bool append_record(struct writer *writer, uint32_t timeless, const uint64_t *values,
                   uint32_t count);

// A piece is a fraction of the smallest chunk, so that little is wasted at a chunk's end.
enum { PIECE_FIELDS = 24, MOST_LEADING_FIELDS = 8 };

// Only `count` needs a value to start with.
struct fields {
    uint32_t count;
    uint64_t values[MOST_LEADING_FIELDS + PIECE_FIELDS];
};

static inline void fields_add(struct fields *fields, uint64_t value) {
    fields->values[fields->count++] = value;
}

static inline bool append_fields(struct writer *writer, enum wire_kind kind,
                                 const struct fields *fields) {
    return append_record(writer, wire_head(kind, fields->count), fields->values, fields->count);
}

// Notes a begin or an end that was dropped, for the record that leads the next chunk.
// WIRE_TAG_RECORD stands for a change of fiber.
void append_note_dropped_zone(struct writer *writer, enum wire_tag tag);
