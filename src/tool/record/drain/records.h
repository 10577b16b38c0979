// The records of more than one word.
#pragma once

#include "record/drain/stream.h"

// A record, taken apart by the shape of its kind.
struct record {
    enum wire_kind kind;
    uint32_t wire_id;
    const uint64_t *values;
    uint32_t value_count; // with any that follow what the kind's shape lists
    uint64_t wide_value;
    const char *text;
    size_t length;
    uint32_t stack;
};

// `values` are those of the fields. False if they make no sense.
bool records_take(struct stream *stream, uint64_t head, const uint64_t *values, uint32_t count);
// For an annotation, or the beginning of a zone with a run-time name.
void records_apply_to_zones(struct stream *stream, const struct record *record);
void records_add_stall(struct stream *stream, int64_t end_ns, uint64_t ticks);
void records_free(struct stream *stream);

// Of a record whose first value is an enum wire_step.
static inline enum trace_step records_step(const struct record *record) {
    return record->values[0] == WIRE_STEP_FIRST  ? TRACE_STEP_FIRST
           : record->values[0] == WIRE_STEP_LAST ? TRACE_STEP_LAST
                                                 : TRACE_STEP_BETWEEN;
}
