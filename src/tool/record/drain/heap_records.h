// Turns the records of allocations into events that wait for their place in the process's order.
#pragma once

#include "record/drain/records.h"

void heap_records_take(struct stream *stream, const struct record *record);

static inline bool plain_blocks_may_start_at(uint64_t head) {
    return wire_head_kind(head) == WIRE_MALLOC || wire_head_kind(head) == WIRE_FREE;
}

// The hot loop: takes frees, and allocations and reallocs with known stacks, for as long as nothing
// about them is unusual. Returns how many words that was. heap_records_take() would queue the same
// events.
uint32_t plain_blocks_read(struct stream *stream, const uint64_t *words, uint32_t count);
