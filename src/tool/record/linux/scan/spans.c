#include "record/linux/scan/spans.h"

#include "base/numbers.h"

static int compare_starts(const void *first, const void *second) {
    const struct os_range *a = first, *b = second;
    return COMPARE(a->start, b->start);
}

static bool are_in_order(const struct spans *spans) {
    for (size_t i = 1; i < spans->count; i++)
        if (spans->items[i].start < spans->items[i - 1].start)
            return false;
    return true;
}

void spans_tidy(struct spans *spans) {
    if (!are_in_order(spans))
        ARRAY_SORT(spans, compare_starts);
    size_t kept = 0;
    ARRAY_EACH (span, spans) {
        if (kept && span->start < spans->items[kept - 1].end)
            spans->items[kept - 1].end = max_u64(spans->items[kept - 1].end, span->end);
        else
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

void spans_remove(struct spans *spans, const struct spans *holes) {
    struct spans rest = {0};
    size_t first = 0;
    ARRAY_EACH (span, spans) {
        uint64_t at = span->start;
        while (first < holes->count && holes->items[first].end <= at)
            first++;
        for (size_t i = first; i < holes->count && holes->items[i].start < span->end; i++) {
            spans_add(&rest, at, holes->items[i].start);
            at = holes->items[i].end;
        }
        spans_add(&rest, at, span->end);
    }
    ARRAY_FREE(spans);
    *spans = rest;
}
