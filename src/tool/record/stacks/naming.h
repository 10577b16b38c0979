// Writes the symbols of new locations. Reading debug information can take seconds, so it has a
// thread of its own, at a low priority. Safe to call from any thread.
#pragma once

#include "record/stacks/address_space.h"
#include "trace/writer.h"

struct naming;

struct naming *naming_start(struct trace_writer *writer);
// Has a module's symbols read ahead of any request. `naming` is a `struct naming`.
void naming_prepare(void *naming, struct module *module);
// Has them read anew for the requests that follow.
void naming_forget(struct naming *naming, struct module *module);
// Takes its own reference to the module.
void naming_request(struct naming *naming, uint32_t location, struct code_place place);
// Writes the site's row again, for the function at that place. Unless `name` is NULL, it waits for
// that and gives the name, to be freed.
void naming_request_site(struct naming *naming, uint32_t site, uint32_t location,
                         struct code_place place, char **name);
// What the symbols say of a place. Each is a hash of a function's name, outermost first: all but
// the first are inlined. Release with ARRAY_FREE().
struct place_functions {
    uint64_t *items;
    size_t count, capacity;
    bool is_by_clang; // its module
};

// Waits for the answer.
struct place_functions naming_ask_functions(struct naming *naming, struct code_place place);
// As naming_request_site(), for the variable at that place, if it has a symbol.
void naming_request_variable(struct naming *naming, uint32_t site, struct code_place place);
// Has that run where symbols may be read.
void naming_request_job(struct naming *naming, void (*job)(void *context), void *context);
// Requests are served in order, so these tell when the earlier ones are no longer worth waiting
// for.
uint64_t naming_requested(const struct naming *naming);
uint64_t naming_served(const struct naming *naming);
// Names what is left, and frees it.
void naming_finish(struct naming *naming);
