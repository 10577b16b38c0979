#include "symbols/range_index.h"

#include "base/numbers.h"

// Lookups go backwards, so the better of two ranges with one start comes later.
static int compare_ranges(const void *first, const void *second) {
    const struct range *a = first, *b = second;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->value, a->value);
}

static void close_open_ends(struct range_index *index) {
    uint64_t next_start = UINT64_MAX;
    for (size_t i = index->count; i-- > 0;) {
        struct range *range = &index->items[i];
        if (i + 1 < index->count && range[1].start != range->start)
            next_start = range[1].start;
        if (range->open_ended)
            range->end = min_u64(range->end, next_start);
    }
}

// The kernel lists its many symbols by address. False if these do not come so, and need a real
// sort.
static bool order_equal_starts(struct range_index *index) {
    const struct range *end = index->items + index->count;
    for (struct range *first = index->items, *next; first < end; first = next) {
        for (next = first + 1; next < end && next->start == first->start;)
            next++;
        if (next < end && next->start < first->start)
            return false;
        if (next > first + 1)
            qsort(first, (size_t)(next - first), sizeof *first, compare_ranges);
    }
    return true;
}

void range_index_sort(struct range_index *index) {
    if (index->count && !order_equal_starts(index))
        ARRAY_SORT(index, compare_ranges);
    close_open_ends(index);
    uint64_t reach = 0;
    ARRAY_EACH (range, index)
        range->reach = reach = max_u64(reach, range->end);
}

const struct range *range_index_find(const struct range_index *index, uint64_t address) {
    size_t low = PARTITION_POINT(i, 0, index->count, index->items[i].start <= address);
    while (low-- > 0 && index->items[low].reach > address)
        if (index->items[low].end > address)
            return &index->items[low];
    return NULL;
}
