// Puts any number of events in order, in bounded memory: sorted runs go to a scratch file, and are
// merged as they are read.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>

enum item_kind {
    ITEM_BEGIN,
    ITEM_END,
    ITEM_SPAN,
    ITEM_MESSAGE,
    ITEM_FRAME_MARK,
    ITEM_COUNTER,
    ITEM_FLOW_STEP,
    ITEM_SAMPLE,
    ITEM_TALLY
};
enum item_flag { ITEM_UNENDED = 1, ITEM_HAS_VALUE = 2, ITEM_IN_KERNEL = 4, ITEM_COMPLETE = 8 };

// Ordered by track, then by time, then the longest first, then as they were in the file.
struct item {
    uint64_t track;
    int64_t time_ns, end_ns;
    uint64_t position;
    union {
        uint64_t name_hash; // of a beginning or an end; 0 if it has no name
        uint64_t family;    // of a span, which nests only in those of the same
        uint64_t flow_id;
    };
    union {
        int64_t integer; // a zone's value, a sample's weight, or an enum trace_step
        double real;     // a counter's value, or a tally's count
    };
    uint32_t thread;
    uint32_t subject; // a site, or for samples and tallies a stack
    uint32_t text_length;
    uint16_t depth; // of a span, as far as the file said it
    uint8_t kind, flags;
};

// Of an item that a sorter gave out.
static inline const char *item_text(const struct item *item) {
    return item->text_length ? (const char *)(item + 1) : "";
}

// Zero-initialised it is empty.
struct sorter {
    struct bytes arena; // items, each followed by its text
    ARRAY(struct sort_key) sorted, spare;
    size_t next;
    bool is_sealed;
    FILE *scratch;
    uint64_t scratch_size;
    ARRAY(struct sorted_run) runs; // once sealed, a binary heap by their first items
    bool has_failed;
    struct error error;
};

void sorter_add(struct sorter *sorter, const struct item *item, const char *text);
// Valid until the next call; NULL at the end, or after a failure. Nothing may be added afterwards.
const struct item *sorter_next(struct sorter *sorter);
// Keeps what it knows of a failure.
void sorter_free(struct sorter *sorter);
