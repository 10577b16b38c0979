#include "trace/heap/heap_ranges.h"

#include "base/numbers.h"

// The index of the highest range that starts below `end`.
static size_t first_below(const struct heap_ranges *ranges, uint64_t end) {
    return PARTITION_POINT(i, 0, ranges->count, ranges->items[i].start >= end);
}

const struct heap_range *heap_ranges_find(const struct heap_ranges *ranges, uint64_t start) {
    size_t at = first_below(ranges, start + 1);
    return at < ranges->count && ranges->items[at].start == start ? &ranges->items[at] : NULL;
}

static void replace(struct heap_ranges *ranges, size_t first, size_t end,
                    const struct heap_range *added, size_t count) {
    ARRAY_RESERVE(ranges, ranges->count + count + 1);
    memmove(ranges->items + first + count, ranges->items + end,
            (ranges->count - end) * sizeof *added);
    memcpy(ranges->items + first, added, count * sizeof *added);
    ranges->count += count - (end - first);
}

static struct heap_range part_of(struct heap_range whole, uint64_t start, uint64_t end) {
    whole.start = start;
    whole.end = end;
    return whole;
}

void heap_ranges_apply(struct heap_ranges *ranges, struct heap_encoder *encoder,
                       struct address_model *model, const struct heap_event *event) {
    uint64_t start = event->address, end = start + min_u64(event->size, UINT64_MAX - start);
    if (start == end)
        return;
    size_t first = first_below(ranges, end), last = first;
    for (; last < ranges->count && ranges->items[last].end > start; last++) {
        const struct heap_range *range = &ranges->items[last];
        heap_encode_free(encoder, event, range->number);
        address_model_free_block(model, range->start, size_class_of(range->end - range->start));
    }

    struct heap_range added[3];
    size_t count = 0;
    if (first < last && ranges->items[first].end > end)
        added[count++] = part_of(ranges->items[first], end, ranges->items[first].end);
    if (!event->is_free)
        added[count++] = (struct heap_range){start, end, 0, event->thread, event->stack};
    if (first < last && ranges->items[last - 1].start < start)
        added[count++] = part_of(ranges->items[last - 1], ranges->items[last - 1].start, start);
    for (struct heap_range *range = added; range < added + count; range++) {
        struct heap_event part = {event->time_ns,
                                  range->start,
                                  range->end - range->start,
                                  range->thread,
                                  event->pool,
                                  range->stack,
                                  false,
                                  event->is_remainder || range->start != start};
        range->number = heap_encode_allocation(encoder, model, &part);
    }
    replace(ranges, first, last, added, count);
}
