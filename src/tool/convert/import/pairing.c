// Pairs beginnings with ends, which come track by track in order of time, and makes spans of them.
#include "convert/import/importer.h"
#include "trace/zones.h"

enum { SEARCHED_ZONES = 256 }; // for one of an end's name, which bounds the cost of an odd file

struct edge {
    struct item item;
    char *text; // or NULL
};

struct pairing {
    struct importer *importer;
    uint64_t track;
    int64_t time_ns;
    ARRAY(struct edge) open;
    // Named ends at `time_ns` that match no open zone. Their beginnings may follow at that time.
    ARRAY(struct edge) early_ends;
    uint64_t hidden_depth;
    struct bytes text;
};

static struct edge keep(const struct item *item) {
    return (struct edge){*item, item->text_length ? string_copy(item_text(item)) : NULL};
}

static void join_texts(struct pairing *pairing, const char *first, const char *second) {
    pairing->text.count = 0;
    if (first)
        bytes_put_text(&pairing->text, first);
    if (!second || !*second || (first && strcmp(first, second) == 0))
        return;
    if (first)
        bytes_put_text(&pairing->text, ", ");
    bytes_put_text(&pairing->text, second);
}

// `end` is NULL for a zone that has none.
static void close_zone(struct pairing *pairing, size_t index, const struct item *end,
                       const char *end_text) {
    struct edge *begun = &pairing->open.items[index];
    struct item span = begun->item;
    span.kind = ITEM_SPAN;
    span.family = span.track == span.thread ? 0 : span.track;
    span.track = span.thread;
    span.end_ns = end ? end->time_ns : ENDLESS;
    span.flags |= end ? end->flags : ITEM_UNENDED;
    if (end && end->flags & ITEM_HAS_VALUE)
        span.integer = end->integer;
    join_texts(pairing, begun->text, end_text);
    span.text_length = (uint32_t)pairing->text.count;
    sorter_add(&pairing->importer->items, &span, (const char *)pairing->text.items);
    free(begun->text);
    memmove(begun, begun + 1, (--pairing->open.count - index) * sizeof *begun);
}

// The last of that name, and of the same thread if there is one; SIZE_MAX if there is none.
static size_t find_named(const struct edge *edges, size_t count, const struct item *item) {
    size_t found = SIZE_MAX;
    for (size_t i = count; i-- && count - i <= SEARCHED_ZONES;) {
        if (edges[i].item.name_hash != item->name_hash)
            continue;
        if (edges[i].item.thread == item->thread)
            return i;
        found = found == SIZE_MAX ? i : found;
    }
    return found;
}

// By the format's rules an end closes the innermost zone, whatever its name.
static void settle_early_ends(struct pairing *pairing) {
    ARRAY_EACH (end, &pairing->early_ends) {
        pairing->importer->faults[pairing->open.count ? FAULT_MISNAMED_END : FAULT_UNMATCHED_END]++;
        if (pairing->open.count)
            close_zone(pairing, pairing->open.count - 1, &end->item, end->text);
        free(end->text);
    }
    pairing->early_ends.count = 0;
}

static void take_beginning(struct pairing *pairing, const struct item *item) {
    if (pairing->open.count == TRACE_MAX_ZONE_DEPTH) {
        pairing->importer->faults[FAULT_TOO_DEEP]++;
        pairing->hidden_depth++;
        return;
    }
    struct edge begun = keep(item);
    begun.item.depth = (uint16_t)pairing->open.count;
    ARRAY_PUSH(&pairing->open, begun);
    size_t early = find_named(pairing->early_ends.items, pairing->early_ends.count, item);
    if (early == SIZE_MAX)
        return;
    struct edge *end = &pairing->early_ends.items[early];
    close_zone(pairing, pairing->open.count - 1, &end->item, end->text);
    free(end->text);
    *end = pairing->early_ends.items[--pairing->early_ends.count];
}

static void take_end(struct pairing *pairing, const struct item *item) {
    if (pairing->hidden_depth) {
        pairing->hidden_depth--;
        return;
    }
    size_t index = item->name_hash ? find_named(pairing->open.items, pairing->open.count, item)
                                   : pairing->open.count - 1;
    if (index != SIZE_MAX)
        close_zone(pairing, index, item, item_text(item));
    else if (item->name_hash)
        ARRAY_PUSH(&pairing->early_ends, keep(item));
    else
        pairing->importer->faults[FAULT_UNMATCHED_END]++;
}

static void finish_track(struct pairing *pairing) {
    settle_early_ends(pairing);
    pairing->hidden_depth = 0;
    pairing->importer->faults[FAULT_MISSING_END] += pairing->open.count;
    while (pairing->open.count)
        close_zone(pairing, pairing->open.count - 1, NULL, NULL);
}

void importer_pair_edges(struct importer *importer) {
    struct pairing pairing = {.importer = importer};
    for (const struct item *item; (item = sorter_next(&importer->edges));) {
        if (item->track != pairing.track)
            finish_track(&pairing);
        else if (item->time_ns != pairing.time_ns || pairing.early_ends.count == SEARCHED_ZONES)
            settle_early_ends(&pairing);
        pairing.track = item->track;
        pairing.time_ns = item->time_ns;
        (item->kind == ITEM_BEGIN ? take_beginning : take_end)(&pairing, item);
    }
    finish_track(&pairing);
    ARRAY_FREE(&pairing.open);
    ARRAY_FREE(&pairing.early_ends);
    ARRAY_FREE(&pairing.text);
}
