// Appending records to a thread's stream, and keeping its nesting right when there is no room. All
// of it is for the writer's own thread. Each word becomes visible to the recorder as it is
// committed, and not before those ahead of it.
#pragma once

#include "runtime/core.h"

// False if it was interrupted or the chunk ended. The recorder skips what was written of it.
static inline bool commit_record(struct word_cursor *at, uint32_t timeless, const uint64_t *values,
                                 uint32_t count) {
    INVARIANT(count <= WIRE_MAX_FIELDS);
    INVARIANT(wire_is_head(timeless) ? wire_head_fields(timeless) == count : !count);
    if (!commit_word(at, wire_stamp(timeless, core_ticks())))
        return false;
#pragma GCC unroll 3
    for (uint32_t i = 0; i < count; i++)
        if (!commit_word(at, wire_field(values[i])))
            return false;
    return true;
}

static inline bool append_at(struct writer *writer, uint64_t blank, uint32_t timeless,
                             const uint64_t *values, uint32_t count) {
    struct word_cursor at = cursor_at(writer->fast.memory, blank);
    if (!commit_record(&at, timeless, values, count))
        return false;
    move_hint_to(&writer->fast, at);
    return true;
}

// The fast part of append_record(), which has to take over if this fails. Keeps `errno`.
static inline bool append_at_hint(struct writer *writer, uint32_t timeless, const uint64_t *values,
                                  uint32_t count) {
    uint64_t blank = __atomic_load_n(&writer->fast.next, __ATOMIC_RELAXED);
    // The clock is read after the hint, so a handler's later event makes the commit fail.
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return blank && append_at(writer, blank, timeless, values, count);
}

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
    INVARIANT(fields->count < MOST_LEADING_FIELDS + PIECE_FIELDS);
    fields->values[fields->count++] = value;
}

static inline bool append_fields(struct writer *writer, enum wire_kind kind,
                                 const struct fields *fields) {
    return append_record(writer, wire_head(kind, fields->count), fields->values, fields->count);
}

// Appends the fields from `from` on as a record of their own, and takes them off again.
static inline bool append_piece(struct writer *writer, enum wire_kind kind, struct fields *fields,
                                uint32_t from) {
    INVARIANT(from <= fields->count);
    uint32_t count = fields->count - from;
    fields->count = from;
    return append_record(writer, wire_head(kind, count), fields->values + from, count);
}

// Notes a begin or an end that was dropped, for the record that leads the next chunk.
// WIRE_TAG_RECORD stands for a change of fiber.
void append_note_dropped_zone(struct writer *writer, enum wire_tag tag);
