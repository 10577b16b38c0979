// Poisson sampling by bytes: a block is kept with the chance 1 - exp(-size / interval), and the
// addresses of those kept are watched, so that all other frees cost one look at a filter.
#include "hooks/heap/heap.h"

enum { BUCKET_SIZE = 8, FOR_GOOD = 0x80, FRACTION_BITS = 24 };

#define LN_2 UINT64_C(11629080) // with FRACTION_BITS
#define NEVER (INSIDE - 1)

bool records_every_block = true;
// How many of the bucket's entries are in use, and FOR_GOOD once it has overflowed.
uint8_t watch_filter[FILTER_SIZE];
static uintptr_t buckets[FILTER_SIZE][BUCKET_SIZE];
static const struct wire_settings *settings;

// SplitMix64.
static uint64_t next_random(void) {
    uint64_t value = heap_thread.random += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

// -log2 of `fraction` / 2^64, by repeated squaring. Floating point would set the program's flags.
static uint64_t negative_log2(uint64_t fraction) {
    int zeros = __builtin_clzll(fraction);
    uint64_t mantissa = fraction << zeros >> 32, bits = 0; // 1 to 2, with 31 bits of fraction
    for (int i = 0; i < FRACTION_BITS; i++) {
        mantissa = mantissa * mantissa >> 31;
        bits = bits << 1 | mantissa >> 32;
        mantissa >>= mantissa >> 32;
    }
    return ((uint64_t)(zeros + 1) << FRACTION_BITS) - bits;
}

static uint64_t draw_gap(uint64_t mean_bytes) {
    uint64_t exponential = negative_log2(next_random() | 1) * LN_2 >> FRACTION_BITS;
    return 1 + (uint64_t)((unsigned __int128)exponential * mean_bytes >> FRACTION_BITS);
}

static bool takes_by_chance(uint64_t mean_bytes, size_t size) {
    if (!heap_thread.random) {
        heap_thread.random = arch_ticks() ^ (uintptr_t)&heap_thread << 16;
        uint64_t first_gap = draw_gap(mean_bytes);
        if (size < first_gap) {
            heap_leave(first_gap - size);
            return false;
        }
    }
    heap_leave(draw_gap(mean_bytes));
    return true;
}

bool sampling_takes(uint64_t bytes_left, size_t size) {
    if (bytes_left >= INSIDE) {
        heap_leave(bytes_left);
        return false;
    }
    // Acquire: pairs with the store below, and shows `records_every_block` too.
    const struct wire_settings *known = __atomic_load_n(&settings, __ATOMIC_ACQUIRE);
    if (!known) {
        heap_enter();
        known = weft_hook_settings();
        records_every_block = known && !known->heap_sample_bytes;
        if (known && known->version)
            __atomic_store_n(&settings, known, __ATOMIC_RELEASE);
    }
    if (known && known->heap_sample_bytes)
        return takes_by_chance(known->heap_sample_bytes, size);
    heap_leave(known ? 0 : NEVER);
    return known;
}

void sampling_start_anew(void) {
    __atomic_store_n(&settings, NULL, __ATOMIC_RELAXED);
    records_every_block = true;
    for (size_t index = 0; index < FILTER_SIZE; index++) {
        if (watch_filter[index]) {
            memset(buckets[index], 0, sizeof buckets[index]);
            watch_filter[index] = 0;
        }
    }
}

static bool replace_in_bucket(const void *block, uintptr_t from, uintptr_t to) {
    uintptr_t *bucket = buckets[filter_index(block)];
    for (int i = 0; i < BUCKET_SIZE; i++)
        if (__atomic_load_n(&bucket[i], __ATOMIC_RELAXED) == from &&
            __atomic_compare_exchange_n(&bucket[i], &(uintptr_t){from}, to, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
    return false;
}

void sampling_watch(const void *block) {
    if (replace_in_bucket(block, 0, (uintptr_t)block))
        __atomic_fetch_add(&watch_filter[filter_index(block)], 1, __ATOMIC_RELAXED);
    else
        __atomic_fetch_or(&watch_filter[filter_index(block)], FOR_GOOD, __ATOMIC_RELAXED);
}

bool sampling_unwatch(const void *block) {
    uint8_t *filter = &watch_filter[filter_index(block)];
    if (!replace_in_bucket(block, (uintptr_t)block, 0))
        return __atomic_load_n(filter, __ATOMIC_RELAXED) & FOR_GOOD;
    __atomic_fetch_sub(filter, 1, __ATOMIC_RELAXED);
    return true;
}
