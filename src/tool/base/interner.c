#include "base/interner.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

enum { PAGE_BYTES = 64 << 10, BOOKKEEPING_BYTES = 64 };

// A page fills from its end, so that its start and `page_room` say where the next copy goes.
static const char *store(struct interner *interner, const void *bytes, size_t length) {
    if (length >= interner->page_room) {
        interner->page_room = max_u64(PAGE_BYTES, length + 1);
        ARRAY_PUSH(&interner->pages, memory_resize(NULL, interner->page_room, 1));
    }
    INVARIANT(length < interner->page_room);
    interner->page_room -= length + 1;
    interner->total_bytes += length + BOOKKEEPING_BYTES;
    char *copy = *ARRAY_LAST(&interner->pages) + interner->page_room;
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t length) {
    uint64_t hash = XXH3_64bits(bytes, length);
    for (uint32_t id; (id = (uint32_t)map_get(&interner->ids_by_hash, hash)); hash++) {
        const struct interned *known = &interner->strings.items[id - 1];
        if (known->length == length && memcmp(known->bytes, bytes, length) == 0)
            return id;
    }
    ARRAY_PUSH(&interner->strings, (struct interned){store(interner, bytes, length), length});
    map_put(&interner->ids_by_hash, hash, interner->strings.count);
    return (uint32_t)interner->strings.count;
}

const char *interner_keep(struct interner *interner, const char *text) {
    return interner_text(interner, interner_add(interner, text, strlen(text)));
}

void interner_free(struct interner *interner) {
    ARRAY_EACH (page, &interner->pages)
        free(*page);
    ARRAY_FREE(&interner->pages);
    ARRAY_FREE(&interner->strings);
    map_free(&interner->ids_by_hash);
    *interner = (struct interner){0};
}
