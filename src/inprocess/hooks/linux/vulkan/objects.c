#include "hooks/linux/vulkan/objects.h"

#include "hooks/services.h"

#include <sched.h>

enum { SMALLEST_BITS = 6, SIZES = 40, SLAB_BYTES = 64 << 10, BUCKETS = 4096 };

struct block {
    struct block *next; // among the free ones of its size
    uint64_t bits;      // of its size, with this header
};

static bool blocks_lock;
static struct block *free_blocks[SIZES];

void lock_take(bool *lock) {
    while (!lock_try(lock))
        sched_yield();
}

static void add_slab(unsigned bits) {
    size_t size = (size_t)1 << bits, bytes = size < SLAB_BYTES ? SLAB_BYTES : size;
    char *slab = weft_hook_map(bytes);
    for (size_t at = 0; slab && at < bytes; at += size) {
        struct block *block = (void *)(slab + at);
        *block = (struct block){free_blocks[bits], bits};
        free_blocks[bits] = block;
    }
}

void *object_allocate(size_t bytes) {
    unsigned bits = SMALLEST_BITS;
    while (bits < SIZES && ((size_t)1 << bits) - sizeof(struct block) < bytes)
        bits++;
    if (bits == SIZES)
        return NULL;
    lock_take(&blocks_lock);
    if (!free_blocks[bits])
        add_slab(bits);
    struct block *block = free_blocks[bits];
    if (block)
        free_blocks[bits] = block->next;
    lock_give(&blocks_lock);
    return block ? memset(block + 1, 0, bytes) : NULL;
}

void object_free(void *object) {
    if (!object)
        return;
    struct block *block = (struct block *)object - 1;
    lock_take(&blocks_lock);
    block->next = free_blocks[block->bits];
    free_blocks[block->bits] = block;
    lock_give(&blocks_lock);
}

bool object_reserve(void *items, size_t bytes) {
    struct block *old, *larger;
    memcpy(&old, items, sizeof(void *));
    size_t room = old ? ((size_t)1 << old[-1].bits) - sizeof *old : 0;
    if (old && bytes <= room)
        return true;
    if (!(larger = object_allocate(bytes)))
        return false;
    if (old)
        memcpy(larger, old, room);
    object_free(old);
    memcpy(items, &larger, sizeof(void *));
    return true;
}

struct entry {
    struct entry *next;
    uint64_t handle;
    uint32_t kind;
    void *object;
};

static struct bucket {
    bool lock;
    struct entry *first;
} buckets[BUCKETS];

// Takes the bucket's lock.
static struct entry **link_to(uint32_t kind, uint64_t handle, struct bucket **bucket) {
    *bucket = &buckets[((handle + kind) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BUCKETS];
    lock_take(&(*bucket)->lock);
    struct entry **link = &(*bucket)->first;
    while (*link && ((*link)->handle != handle || (*link)->kind != kind))
        link = &(*link)->next;
    return link;
}

void *handles_find(uint32_t kind, uint64_t handle) {
    struct bucket *bucket;
    const struct entry *entry = *link_to(kind, handle, &bucket);
    void *object = entry ? entry->object : NULL;
    lock_give(&bucket->lock);
    return object;
}

void *handles_swap(uint32_t kind, uint64_t handle, void *object) {
    struct bucket *bucket;
    struct entry **link = link_to(kind, handle, &bucket), *entry = *link;
    void *old = entry ? entry->object : NULL;
    if (entry && !object) {
        *link = entry->next;
        object_free(entry);
    } else if (entry || (object && (entry = *link = object_allocate(sizeof *entry)))) {
        *entry = (struct entry){entry->next, handle, kind, object};
    } else {
        old = object;
    }
    lock_give(&bucket->lock);
    return old;
}
