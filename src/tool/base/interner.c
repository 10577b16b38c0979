#include "base/interner.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

enum { PAGE_BYTES = 64 << 10, BOOKKEEPING_BYTES = 64 };
enum { LONG = UINT8_MAX }; // in the byte before a copy: its length is in the word before that

// A page fills from its end, so that its start and `page_room` say where the next copy goes.
static const char *store(struct interner *interner, const void *bytes, size_t length) {
    uint8_t short_length = (uint8_t)min_u64(length, LONG);
    size_t prefix = 1 + (short_length == LONG ? sizeof length : 0), size = prefix + length + 1;
    if (size > interner->page_room) {
        interner->page_room = max_u64(PAGE_BYTES, size);
        ARRAY_PUSH(&interner->pages, memory_resize(NULL, interner->page_room, 1));
    }
    INVARIANT(size <= interner->page_room);
    interner->page_room -= size;
    interner->total_bytes += length + BOOKKEEPING_BYTES;
    char *copy = *ARRAY_LAST(&interner->pages) + interner->page_room + prefix;
    copy[-1] = (char)short_length;
    if (short_length == LONG)
        memcpy(copy - prefix, &length, sizeof length);
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

struct search {
    const struct interner *interner;
    const void *bytes;
    size_t length;
};

static size_t length_of(const char *copy) {
    size_t length = (uint8_t)copy[-1];
    if (length == LONG)
        memcpy(&length, copy - 1 - sizeof length, sizeof length);
    return length;
}

static uint64_t hash_of(const void *search, uint32_t id) {
    const char *copy = interner_text(((const struct search *)search)->interner, id);
    return XXH3_64bits(copy, length_of(copy));
}

static bool matches(const void *context, uint32_t id) {
    const struct search *search = context;
    const char *copy = interner_text(search->interner, id);
    return length_of(copy) == search->length && memcmp(copy, search->bytes, search->length) == 0;
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t length) {
    uint32_t id = id_table_add(&interner->ids, XXH3_64bits(bytes, length), hash_of, matches,
                               &(struct search){interner, bytes, length});
    if (id > interner->strings.count)
        ARRAY_PUSH(&interner->strings, store(interner, bytes, length));
    return id;
}

const char *interner_keep(struct interner *interner, const char *text) {
    return interner_text(interner, interner_add(interner, text, strlen(text)));
}

void interner_forget(struct interner *interner) {
    ARRAY_FREE(&interner->strings);
    id_table_free(&interner->ids);
}

void interner_free(struct interner *interner) {
    ARRAY_EACH (page, &interner->pages)
        free(*page);
    ARRAY_FREE(&interner->pages);
    interner_forget(interner);
    *interner = (struct interner){0};
}
