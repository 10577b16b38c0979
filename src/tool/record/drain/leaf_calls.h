// The recorder's hot loop for library calls: those whose return is the very next record.
#pragma once

#include "record/drain/stream.h"

static inline bool leaf_calls_may_start_at(uint64_t head) {
    return wire_head_kind(head) == WIRE_CALL || wire_head_kind(head) == WIRE_CALL_WITH;
}

// Takes such calls for as long as nothing about them is unusual, and returns how many words that
// was. call_records_take() would make the same rows of them.
uint32_t leaf_calls_read(struct stream *stream, const uint64_t *words, uint32_t count);
