// What the preloaded core offers the other preloaded libraries. They always come from one release.
#pragma once

#include "hooks/next.h"
#include "runtime/rendezvous.h"
#include "wire/layout.h"

#include <string.h>

// Starts the core if need be, which may call malloc. NULL if nothing records, now or later.
// While it is too early to tell, the settings are all zero.
HOOK const struct wire_settings *weft_hook_settings(void);
// Keeps `errno`. May run in a signal handler. Calls no function that a hook stands in for, except
// pthread_mutex_trylock at a thread's first event.
HOOK void weft_hook_record(const struct event *event);
// The code of the module that holds that address.
HOOK bool weft_hook_find_module(uint64_t address, struct os_module *module);

// A line for the summary. The recorder drops repeats.
static inline void hook_note(const char *line) {
    weft_hook_record(&(struct event){.kind = WIRE_NOTE, .text = line, .length = strlen(line)});
}
