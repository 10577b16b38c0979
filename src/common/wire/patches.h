// Hooks that are reached by a jump at the start of a function, so that no caller passes them by.
//
// The recorder writes the jumps while all threads stand still. The process takes them out again
// when it finds the recording over, so nothing depends on how the recorder ends. Both sides always
// come from one build.
#pragma once

#include "landing_size.h"

#include <stdbool.h>
#include <stdint.h>

// An allocator's functions have at most five arguments, and their hooks get the way to the real
// function as a sixth. X(form, and which argument is the old block, the count and the size, or -1)
// clang-format off
#define WIRE_ALLOCATING_FORMS(X) \
    X(ALLOCATE_0, -1, -1, 0) X(ALLOCATE_1, -1, -1, 1) X(ARRAY_0, -1, 0, 1) X(ARRAY_1, -1, 1, 2) \
    X(REALLOCATE_0, 0, -1, 1) X(REALLOCATE_1, 1, -1, 2) \
    X(REALLOCATE_ARRAY_0, 0, 1, 2) X(REALLOCATE_ARRAY_1, 1, 2, 3)
#define WIRE_OTHER_HEAP_FORMS(X) X(FREE) X(POSIX_MEMALIGN) X(RESIZE) X(NEW) X(COPY_TEXT) \
    X(INLINED_JEMALLOC)

// Functions of libc, which have a hook each.
#define WIRE_MAPPING_FUNCTIONS(X) X(mmap) X(munmap) X(mremap)
#define WIRE_LOCK_FUNCTIONS(X) \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) \
    X(pthread_mutex_clocklock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock) \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock) X(pthread_rwlock_unlock) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)
#define WIRE_LIBC_FUNCTIONS(X) X(dlclose) WIRE_MAPPING_FUNCTIONS(X) WIRE_LOCK_FUNCTIONS(X)

#define WIRE_AS_FORM(name, ...) WIRE_FORM_##name,
enum wire_form {
    WIRE_ALLOCATING_FORMS(WIRE_AS_FORM) WIRE_OTHER_HEAP_FORMS(WIRE_AS_FORM)
    WIRE_LIBC_FUNCTIONS(WIRE_AS_FORM) WIRE_FORMS
};
// clang-format on

static inline bool wire_form_is_allocators(enum wire_form form) {
    return form < WIRE_FORM_dlclose;
}

static inline bool wire_form_is_locks(enum wire_form form) {
    return form >= WIRE_FORM_pthread_mutex_lock;
}

enum { WIRE_JUMP_BYTES = ARCH_JUMP_BYTES, WIRE_ALLOCATOR_RANGES = 16 };

struct wire_jump {
    uint64_t place;
    uint8_t displaced[8], code[8]; // WIRE_JUMP_BYTES of each
};

// One function. The jump leads to `to_hook`.
struct wire_patch {
    uint8_t to_hook[32];
    uint8_t to_function[208]; // the instructions that the jump has displaced, and a jump back
    struct wire_jump jump;
};

// Memory within a jump's reach of one module. It stays for good, as a thread may be in it.
struct wire_patch_area {
    uint64_t next; // another area, or 0
    uint64_t count;
    struct wire_patch patches[];
};

enum wire_patch_phase {
    WIRE_PATCHES_OFF,
    WIRE_PATCHES_WRITTEN,  // the next hook that runs joins the recording
    WIRE_PATCHES_STARTING, // a thread is doing that
    WIRE_PATCHES_ON,
    WIRE_PATCHES_REMOVING,
};

// The recorder begins a round, but not while a thread is starting or removing. Threads move on from
// there by swapping the word.
union wire_patch_state {
    struct {
        uint32_t phase, round;
    };
    uint64_t word;
};

// Any other round has the number of its recording, which is odd.
enum { WIRE_ROUND_AT_LAUNCH = 2 };

// Where the code of probes jumps: see arch/trampolines.h.
struct wire_entrances {
    const void *probe, *mark;
};

// Each library that has such hooks exports one of these.
#define WIRE_PATCHING_SYMBOL "weft_patching"
struct wire_patching {
    const void *hooks[WIRE_FORMS]; // NULL for those that it lacks
    // All NULL unless it serves probes: see wire/probes.h.
    struct {
        struct wire_entrances entrances;
        const void *hooks, *landings;
        const uint64_t *landing_entry; // of the first; the others are ARCH_SITE_BYTES apart
    } probes;
    // The recorder writes all of the rest at once.
    uint64_t state;                 // union wire_patch_state
    uint64_t areas;                 // the first, or 0
    uint64_t probe_areas;           // likewise
    uint64_t hook_count;            // of all those
    uint64_t mallctl;               // of a jemalloc that is in part inlined, or 0
    uint64_t functions[WIRE_FORMS]; // the ways to those of libc
    struct {
        uint64_t start, size;
    } allocator_code[WIRE_ALLOCATOR_RANGES]; // what that maps is not the program's
};
