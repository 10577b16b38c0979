// What the copies of the runtime in one process agree on.
//
// A program may hold several: linked into the executable, into libraries, and preloaded. Each has
// a front (front.c), which the macros call, and a core (core.c), which owns threads and shared
// memory. Only one core is used. Copies come from different releases, so this file only grows.
#pragma once

#include "arch.h"
#include "os_thread.h"
#include "registers.h"
#include "weft.h"
#include "wire/words.h"

// The start of a thread's writer: enough to append a one-word record.
struct fast_writer {
    uint64_t next; // the blank that the next word holds, or 0. Only a hint: it may lag behind.
    uint64_t *memory;
    uint32_t recording;
};

// Besides these, an event's kind may be that of a longer record: enum wire_kind.
// A begin or an end without a site has an instrumented function, or 0, as its first value.
// That of a GPU zone is a Vulkan command buffer, or 0 for GL.
enum { EVENT_BEGIN = 64, EVENT_END, EVENT_GPU_BEGIN, EVENT_GPU_END };

struct event {
    uint32_t kind;
    struct weft_site *site;
    uint64_t values[4];
    const char *text;
    size_t length;
    bool text_is_cut;
    // Where to start a stack: in a frame of weft's that is still live. NULL starts in the core.
    const struct arch_registers *origin;
};

enum { FUNCTION_ENTRIES = 1 << 16, FUNCTION_ALIGNMENT = 16 };

// A cache of site ids by function. One word holds both, so no entry is ever torn.
struct function_sites {
    uint64_t entries[FUNCTION_ENTRIES];
};

static inline size_t function_index(uint64_t function) {
    return function / FUNCTION_ALIGNMENT % FUNCTION_ENTRIES;
}

static inline uint64_t function_entry(uint64_t function, uint32_t id) {
    return (function / FUNCTION_ALIGNMENT / FUNCTION_ENTRIES * FUNCTION_ALIGNMENT +
            function % FUNCTION_ALIGNMENT)
               << WIRE_SITE_BITS |
           id;
}

// 0 if it is not in the cache.
static inline uint32_t function_site(const struct function_sites *sites, uint64_t function) {
    uint64_t id = __atomic_load_n(&sites->entries[function_index(function)], __ATOMIC_ACQUIRE) ^
                  function_entry(function, 0);
    return id >> WIRE_SITE_BITS ? 0 : (uint32_t)id;
}

enum core_role { CORE_UNUSED, CORE_PRELOADED, CORE_SERVING };

struct rendezvous {
    uint32_t role; // enum core_role
    // Of the pointer to a thread's fast_writer, for os_thread_word(). 0 if there is no fast path.
    intptr_t writer_offset;
    // Both return false once it is certain that nothing records.
    bool (*start)(void);
    bool (*record)(const struct event *event);
    const struct function_sites *functions;
};

// A site's `cache` is the recording and the site's id in it.
static inline uint64_t site_cache(uint32_t recording, uint32_t id) {
    return (uint64_t)recording << 32 | id;
}

// Where a record's next word goes, and the blank that must still be there.
struct word_cursor {
    uint64_t *place;
    uint64_t blank;
};

static inline struct word_cursor cursor_at(uint64_t *memory, uint64_t blank) {
    return (struct word_cursor){memory + wire_blank_index(blank), blank};
}

// Commits `word` and moves on. False if a signal handler or the recorder got there first.
static inline bool commit_word(struct word_cursor *at, uint64_t word) {
    uint64_t *place = at->place++, blank = at->blank;
    at->blank += WIRE_BLANK_STEP;
    // A failing swap writes the old value back, and by now the chunk may be another thread's.
    return __builtin_expect(__atomic_load_n(place, __ATOMIC_RELAXED) == blank &&
                                arch_local_swap(place, blank, word),
                            1);
}

// After the last word of a record.
static inline void move_hint_to(struct fast_writer *writer, struct word_cursor at) {
    enum { PREFETCH_WORDS = 64 };
    __atomic_store_n(&writer->next, at.blank, __ATOMIC_RELAXED);
    arch_prefetch_for_write(at.place + PREFETCH_WORDS);
}
