// An amount of memory. Where blocks were sampled, each stands for all that it was drawn from.
#pragma once

#include "analysis/sums.h"
#include "trace/heap.h"

#include <math.h>

struct amount {
    int64_t bytes;
    double blocks;
};

static inline struct amount amount_of(const struct trace_allocation *block, uint64_t sample_bytes) {
    int64_t size = block->size < INT64_MAX / 2 ? (int64_t)block->size : INT64_MAX / 2;
    if (!sample_bytes || !size)
        return (struct amount){size, 1};
    double weight = heap_block_weight(sample_bytes, (uint64_t)size);
    return (struct amount){(int64_t)fmin(round((double)size * weight), 0x1p62), weight};
}

static inline void amount_add(struct amount *sum, struct amount part) {
    add_capped(&sum->bytes, part.bytes);
    sum->blocks += part.blocks;
}

static inline struct amount amount_negated(struct amount amount) {
    return (struct amount){-amount.bytes, -amount.blocks};
}

static inline int64_t amount_blocks(struct amount amount) {
    return (int64_t)round(fmax(-0x1p62, fmin(amount.blocks, 0x1p62)));
}
