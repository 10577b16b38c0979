#include "record/perf/ring.h"

#include "base/numbers.h"
#include "record/perf/records.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, uint64_t size) {
    size_t page = (size_t)getpagesize();
    // Writable, so that the kernel heeds `data_tail` and counts what does not fit.
    uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = (void *)memory;
    ring->data = memory + page;
    ring->size = size;
    return true;
}

void ring_close(struct ring *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    close(ring->fd);
}

// Pairs with the kernel's barrier: every record before the head is whole.
static uint64_t head_of(const struct ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t ring_unread_bytes(const struct ring *ring) {
    return head_of(ring) - ring->control->data_tail;
}

// Records are made of whole words, so no word wraps around.
static const void *word_at(const struct ring *ring, uint64_t position) {
    return ring->data + (position & (ring->size - 1));
}

static void collect(struct ring_merger *merger, struct ring *ring, uint64_t limit) {
    uint64_t head = head_of(ring), time = 0;
    for (uint64_t position = ring->control->data_tail; position < head;) {
        const struct perf_event_header *header = word_at(ring, position);
        const uint64_t *stamp = word_at(ring, position + record_time_offset(header));
        // One ring's records keep their order, as they are released in it.
        time = max_u64(time, *stamp);
        if (time > limit)
            break;
        ARRAY_PUSH(&merger->queue, (struct queued_record){time, position, ring});
        position += header->size;
    }
}

static int compare_records(const void *first, const void *second) {
    const struct queued_record *a = first, *b = second;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->ring != b->ring ? COMPARE(a->ring, b->ring) : COMPARE(a->position, b->position);
}

void ring_merger_collect(struct ring_merger *merger, struct ring *rings, size_t count,
                         uint64_t time) {
    for (size_t i = 0; i < count; i++)
        collect(merger, &rings[i], time);
    ARRAY_SORT(&merger->queue, compare_records);
}

// From here on the kernel may write over the record.
static void release(const struct queued_record *record) {
    const struct perf_event_header *header = word_at(record->ring, record->position);
    __atomic_store_n(&record->ring->control->data_tail, record->position + header->size,
                     __ATOMIC_RELEASE);
}

static const void *in_one_piece(struct ring_merger *merger, const struct queued_record *record) {
    const struct ring *ring = record->ring;
    const struct perf_event_header *header = word_at(ring, record->position);
    size_t before_end = ring->size - (record->position & (ring->size - 1));
    if (header->size <= before_end)
        return header;
    ARRAY_RESERVE(&merger->joined, header->size / sizeof(uint64_t));
    memcpy(merger->joined.items, header, before_end);
    memcpy((char *)merger->joined.items + before_end, ring->data, header->size - before_end);
    return merger->joined.items;
}

const struct perf_event_header *ring_merger_next(struct ring_merger *merger, struct ring **ring) {
    if (merger->taken)
        release(&merger->queue.items[merger->taken - 1]);
    if (merger->taken == merger->queue.count) {
        merger->taken = merger->queue.count = 0;
        return NULL;
    }
    const struct queued_record *record = &merger->queue.items[merger->taken++];
    *ring = record->ring;
    return in_one_piece(merger, record);
}

void ring_merger_free(struct ring_merger *merger) {
    ARRAY_FREE(&merger->queue);
    ARRAY_FREE(&merger->joined);
}
