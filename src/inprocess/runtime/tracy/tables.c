// State for Tracy's C functions, kept without locks and without the program's allocator.
#include "os/os.h"
#include "runtime/tracy/tracy.h"

#include <string.h>

enum { SITE_BITS = 15, SITE_PROBES = 16 };
enum { ENTRY_FREE, ENTRY_BEING_FILLED, ENTRY_READY };

struct entry {
    uint32_t state;
    struct weft_site site;
};

// The swap publishes a zeroed table, which is never unmapped. Whoever loses it takes the winner's.
void *tracy_table(void **table, size_t bytes) {
    void *memory = __atomic_load_n(table, __ATOMIC_ACQUIRE);
    if (memory)
        return memory;
    int error = os_last_error();
    void *fresh = os_map_inherited(bytes);
    if (fresh && __atomic_compare_exchange_n(table, &memory, fresh, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        memory = fresh;
    else if (fresh)
        os_unmap(fresh, bytes);
    os_set_last_error(error);
    return memory;
}

static bool claim(uint32_t *word) {
    uint32_t expected = ENTRY_FREE;
    return __atomic_load_n(word, __ATOMIC_RELAXED) == ENTRY_FREE &&
           __atomic_compare_exchange_n(word, &expected, ENTRY_BEING_FILLED, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static bool is_same_site(const struct weft_site *a, const struct weft_site *b) {
    return a->name == b->name && a->file == b->file && a->function == b->function &&
           a->line == b->line && a->color == b->color;
}

struct weft_site *tracy_cached_site(struct weft_site *wanted) {
    static void *table;
    struct entry *entries = tracy_table(&table, sizeof *entries << SITE_BITS);
    uint64_t key = (uintptr_t)wanted->name + (uintptr_t)wanted->function * 3 + wanted->line;
    size_t first = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_BITS);
    for (size_t probe = 0; entries && probe < SITE_PROBES; probe++) {
        struct entry *entry = &entries[(first + probe) % (1 << SITE_BITS)];
        if (__atomic_load_n(&entry->state, __ATOMIC_ACQUIRE) == ENTRY_READY &&
            is_same_site(&entry->site, wanted))
            return &entry->site;
        if (claim(&entry->state)) {
            entry->site = *wanted;
            // Release: other threads compare the site only once it is whole.
            __atomic_store_n(&entry->state, ENTRY_READY, __ATOMIC_RELEASE);
            return &entry->site;
        }
    }
    return wanted;
}

void *tracy_pool_take(struct tracy_pool *pool) {
    char *memory = tracy_table(&pool->memory, (size_t)pool->object_bytes * pool->capacity);
    if (!memory)
        return NULL;
    // With this reservation a free object exists, so the search ends.
    if (__atomic_fetch_add(&pool->used, 1, __ATOMIC_ACQUIRE) >= pool->capacity) {
        __atomic_fetch_sub(&pool->used, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    for (uint32_t i = __atomic_load_n(&pool->next, __ATOMIC_RELAXED);; i++) {
        void *object = memory + (size_t)(i % pool->capacity) * pool->object_bytes;
        if (claim(object)) {
            __atomic_store_n(&pool->next, i + 1, __ATOMIC_RELAXED);
            return object;
        }
    }
}

void tracy_pool_give(struct tracy_pool *pool, void *object) {
    size_t index = ((char *)object - (char *)pool->memory) / pool->object_bytes;
    // Release: the next to claim it comes after our last use. It is free before it counts as free.
    __atomic_store_n((uint32_t *)object, ENTRY_FREE, __ATOMIC_RELEASE);
    __atomic_store_n(&pool->next, (uint32_t)index, __ATOMIC_RELAXED); // its page is touched already
    __atomic_fetch_sub(&pool->used, 1, __ATOMIC_RELEASE);
}

bool tracy_copy_text(char *to, size_t room, const char *text, size_t size) {
    text = text ? text : "";
    size_t whole = strnlen(text, size < room ? size : room);
    size_t length = whole < room ? whole : room - 1;
    memcpy(to, text, length);
    to[length] = '\0';
    return length == whole;
}
