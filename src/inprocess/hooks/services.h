// What the preloaded core offers the other preloaded libraries. They always come from one release.
#pragma once

#include "hook_system.h"
#include "runtime/rendezvous.h"
#include "wire/layout.h"

#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

// Starts the core if need be, which may call malloc. NULL if nothing records, now or later.
// While it is too early to tell, the settings are all zero.
HOOK const struct wire_settings *weft_hook_settings(void);
// Words that change when the recording is over, however that came about.
struct recorder_signs {
    const uint32_t *lock;
    const uint64_t *closed;
    uint32_t held;
};

// Starts the core likewise. False if it is too early to tell whether anything records.
HOOK bool weft_hook_watch_recorder(struct recorder_signs *signs);

static inline bool recorder_signs_hold(const struct recorder_signs *signs) {
    return __atomic_load_n(signs->lock, __ATOMIC_RELAXED) == signs->held &&
           !__atomic_load_n(signs->closed, __ATOMIC_RELAXED);
}

// Keeps os_last_error(). May run in a signal handler. Calls no function that a hook stands in for,
// except pthread_mutex_trylock at a thread's first event.
HOOK void weft_hook_record(const struct event *event);
// The same with less work, for a kind whose fields are a block's address, or with an `origin` its
// address, its size and a stack.
HOOK void weft_hook_record_block(enum wire_kind kind, uint64_t address, uint64_t size,
                                 const struct arch_registers *origin);
// Likewise for WIRE_REALLOC.
HOOK void weft_hook_record_move(uint64_t old, uint64_t address, uint64_t size,
                                const struct arch_registers *origin);
// Likewise for a kind that has nothing but `count` values, of which none is code.
HOOK void weft_hook_record_values(enum wire_kind kind, const uint64_t *values, uint32_t count);
// The code of the module that holds that address.
HOOK bool weft_hook_find_module(uint64_t address, struct os_module *module);

// The id of a site, which is copied. 0 if there is no room for it.
HOOK uint32_t weft_hook_site(const struct weft_site *site);
// As os_map_inherited(), os_unmap() and os_run_aside(). The last keeps os_last_error().
HOOK void *weft_hook_map(size_t bytes);
HOOK void weft_hook_unmap(void *memory, size_t bytes);
HOOK void weft_hook_run_aside(void (*work)(void *context), void *context);
// As os_is_readable(), but keeps os_last_error().
HOOK bool weft_hook_is_readable(const void *address);

// Whether this process holds an interpreter whose frames are read.
HOOK bool weft_hook_has_interpreter(void);
// Whether the address lies in CPython's global state.
HOOK bool weft_hook_is_in_python_runtime(const void *address);

struct call_services {
    struct wire_calls *shared;
    intptr_t writer_offset; // as in the rendezvous
};

// Only after the settings have come. `mark_gpu_zone` gets the events of the GPU macros.
HOOK struct call_services weft_hook_serve_calls(void (*mark_gpu_zone)(const struct event *event));

// A line for the summary. The recorder drops repeats.
static inline void hook_note(const char *line) {
    weft_hook_record(&(struct event){.kind = WIRE_NOTE, .text = line, .length = strlen(line)});
}
