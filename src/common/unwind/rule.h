// The way from a frame to its caller in 32 bits, and a cache that keeps such rules by address.
#pragma once

#include "registers.h"

enum unwind_rule_kind {
    UNWIND_RULE_UNKNOWN, // not in the cache
    // The CFA is that register plus `cfa_words`.
    UNWIND_RULE_FROM_SP,
    UNWIND_RULE_FROM_BP,
    UNWIND_RULE_FROM_BX,
    UNWIND_RULE_OUTERMOST,
    UNWIND_RULE_UNDESCRIBED, // the code has no call frame information
    UNWIND_RULE_ELABORATE,   // too much for a rule: the row is worked out each time
};

enum { UNWIND_CFA_BITS = 17, UNWIND_SLOT_BITS = 6 };

union unwind_rule {
    struct {
        uint32_t kind : 3;
        // How many words below the CFA the caller's register is saved; 0 if it is unchanged.
        uint32_t bp_slot : UNWIND_SLOT_BITS;
        uint32_t bx_slot : UNWIND_SLOT_BITS;
        uint32_t cfa_words : UNWIND_CFA_BITS;
    };
    uint32_t bits;
};

// How many words below the CFA a plain rule has the return address.
static inline unsigned unwind_return_slot(union unwind_rule rule) {
    return ARCH_HAS_LINK_REGISTER ? rule.bx_slot : 1;
}

enum { UNWIND_CACHE_BITS = ARCH_ADDRESS_BITS - 32 };

// Keys from here on are never cached. Linux maps nothing that high unless a program asks for it.
#define UNWIND_KEY_LIMIT (UINT64_C(1) << (32 + UNWIND_CACHE_BITS))

// Zero-initialised it is empty. A word holds a rule and as much of its key as its place does not
// imply, so threads and signal handlers share the cache with no lock and see no torn entry.
struct unwind_cache {
    uint64_t words[1 << UNWIND_CACHE_BITS];
};

static inline uint64_t *unwind_cache_word(struct unwind_cache *cache, uint64_t key) {
    // Each frame waits for this, so it is kept short.
    return &cache->words[(key ^ key >> UNWIND_CACHE_BITS) % (1 << UNWIND_CACHE_BITS)];
}

static inline union unwind_rule unwind_cache_get(struct unwind_cache *cache, uint64_t key) {
    uint64_t word = __atomic_load_n(unwind_cache_word(cache, key), __ATOMIC_RELAXED);
    return (union unwind_rule){.bits = word >> 32 == key >> UNWIND_CACHE_BITS ? (uint32_t)word : 0};
}

static inline void unwind_cache_put(struct unwind_cache *cache, uint64_t key,
                                    union unwind_rule rule) {
    if (key < UNWIND_KEY_LIMIT)
        __atomic_store_n(unwind_cache_word(cache, key), key >> UNWIND_CACHE_BITS << 32 | rule.bits,
                         __ATOMIC_RELAXED);
}

// For when keys change their meaning, as addresses do when a library is unloaded.
static inline void unwind_cache_clear(struct unwind_cache *cache) {
    for (unsigned i = 0; i < 1 << UNWIND_CACHE_BITS; i++)
        if (__atomic_load_n(&cache->words[i], __ATOMIC_RELAXED))
            __atomic_store_n(&cache->words[i], 0, __ATOMIC_RELAXED);
}
