#include "runtime/footprint.h"

#include "wire/attachment.h"

static void unmap_between(struct recording *recording, const void *start, const void *end) {
    size_t page = os_page_bytes();
    uintptr_t first = ((uintptr_t)start + page - 1) & -page, last = (uintptr_t)end & -page;
    recording->bytes = 0;
    if (first < last)
        os_unmap((void *)first, last - first);
}

// The lowest free slot is always the one taken. So while half of those that stay are free, no
// thread is about to take one that goes.
void footprint_trim_slots(struct recording *recording, uint64_t limit) {
    uint32_t count = wire_slots_within(limit);
    uint32_t before = __atomic_load_n(&recording->slot_count, __ATOMIC_RELAXED);
    if (count >= before)
        return;
    WIRE_TAKEN_SLOTS_EACH (index, recording->memory)
        count = count > 2 * index ? count : (2 * index / 64 + 1) * 64;
    if (count < before && __atomic_compare_exchange_n(&recording->slot_count, &before, count, false,
                                                      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        unmap_between(recording, &recording->memory->slots[count],
                      recording->memory->slots + before);
}

void footprint_trim_pool(struct recording *recording, uint64_t limit) {
    struct wire_settings *settings = &recording->settings;
    const char *end = (char *)recording->memory + wire_size(settings);
    uint64_t words = wire_pool_bytes_within(limit) / sizeof(uint64_t);
    uint64_t small_words = (uint64_t)settings->small_words * settings->small_count;
    if (words >= small_words + (uint64_t)settings->large_words * settings->large_count)
        return;
    if (words < small_words)
        settings->small_count = (uint32_t)(words / settings->small_words);
    settings->large_count =
        words < small_words ? 0 : (uint32_t)((words - small_words) / settings->large_words);
    unmap_between(recording, (char *)recording->memory + wire_size(settings), end);
}
