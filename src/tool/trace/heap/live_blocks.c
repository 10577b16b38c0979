#include "trace/heap/live_blocks.h"

#include "base/numbers.h"

enum { IS_FREED = 1, FEWEST_WORTH_SWEEPING = 1024 };

static void sweep(struct live_blocks *live) {
    size_t kept = 0;
    for (size_t i = 0; i < live->numbers.count; i++) {
        if (live->numbers.items[i] & IS_FREED)
            continue;
        live->numbers.items[kept] = live->numbers.items[i];
        live->blocks.items[kept++] = live->blocks.items[i];
    }
    live->numbers.count = live->blocks.count = kept;
    live->freed = live->last_found = 0;
}

struct trace_allocation *live_blocks_add(struct live_blocks *live, uint64_t number) {
    if (live->freed > FEWEST_WORTH_SWEEPING && live->freed > live->numbers.count / 2)
        sweep(live);
    ARRAY_PUSH(&live->numbers, number << 1);
    ARRAY_RESERVE(&live->blocks, live->blocks.count + 1);
    return &live->blocks.items[live->blocks.count++];
}

// Neighbours differ by at least one, so a known block limits how far from it the wanted one can be.
static void narrow(const struct live_blocks *live, size_t known, uint64_t number, size_t *low,
                   size_t *high) {
    uint64_t there = live->numbers.items[known] >> 1;
    if (number <= there) {
        *high = min_u64(*high, known);
        *low = max_u64(*low, known - min_u64(known, there - number));
    } else {
        *low = max_u64(*low, known);
        *high = min_u64(*high, known + min_u64(*high, number - there));
    }
}

static size_t find(const struct live_blocks *live, uint64_t number) {
    const uint64_t *numbers = live->numbers.items;
    size_t low = 0, high = live->numbers.count - 1;
    narrow(live, high, number, &low, &high);
    if (numbers[low] >> 1 == number)
        return low;
    narrow(live, live->last_found, number, &low, &high);
    return PARTITION_POINT(i, low, high, numbers[i] >> 1 < number);
}

struct trace_allocation *live_blocks_find(struct live_blocks *live, uint64_t number) {
    if (!live->numbers.count)
        return NULL;
    size_t index = find(live, number);
    if (live->numbers.items[index] != number << 1)
        return NULL;
    live->last_found = index;
    return &live->blocks.items[index];
}

const struct trace_allocation *live_blocks_remove(struct live_blocks *live, uint64_t number) {
    const struct trace_allocation *block = live_blocks_find(live, number);
    if (block) {
        live->numbers.items[live->last_found] |= IS_FREED;
        live->freed++;
    }
    return block;
}

void live_blocks_set_scanned(struct live_blocks *live, uint64_t number) {
    for (size_t i = 0; i < live->numbers.count; i++)
        live->blocks.items[i].reach =
            live->numbers.items[i] >> 1 < number ? REACH_REACHABLE : REACH_NEWER;
}

const struct trace_allocation *live_blocks_drain(struct live_blocks *live, size_t *position) {
    while (*position < live->numbers.count)
        if (!(live->numbers.items[(*position)++] & IS_FREED))
            return &live->blocks.items[*position - 1];
    return NULL;
}

struct live_blocks live_blocks_copy(const struct live_blocks *live) {
    struct live_blocks copy = {0};
    for (size_t i = 0; i < live->numbers.count; i++)
        if (!(live->numbers.items[i] & IS_FREED))
            *live_blocks_add(&copy, live->numbers.items[i] >> 1) = live->blocks.items[i];
    return copy;
}

void live_blocks_free(struct live_blocks *live) {
    ARRAY_FREE(&live->numbers);
    ARRAY_FREE(&live->blocks);
}
