// Gives each distinct byte string a dense id, from 1, and keeps one copy of it.
// Zero-initialised it is empty. The copies are NUL-terminated and stay in place until
// interner_free(). One thread at a time.
#pragma once

#include "base/array.h"
#include "base/id_table.h"
#include "base/map.h"

#include <stdint.h>

struct interner {
    ARRAY(const char *) strings; // by id - 1; each follows its length
    struct id_table ids;
    ARRAY(char *) pages;
    size_t page_room;
    size_t total_bytes; // roughly the memory held
};

uint32_t interner_add(struct interner *interner, const void *bytes, size_t length);
// The lasting copy of `text`: equal texts give the same pointer.
const char *interner_keep(struct interner *interner, const char *text);
// Frees all but the copies. Ids start anew, and a text that comes again is copied again.
void interner_forget(struct interner *interner);
void interner_free(struct interner *interner);

static inline const char *interner_text(const struct interner *interner, uint32_t id) {
    INVARIANT(id && id <= interner->strings.count);
    return interner->strings.items[id - 1];
}
