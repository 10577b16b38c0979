// Makes hooks. Only while the modules are held.
#pragma once

#include "hooks/calls/gl_rules.h"

#pragma GCC visibility push(hidden)

// The one with the key and the name of `wanted`. NULL if there is no room for it.
struct hook *hook_find_or_add(const struct hook *wanted, const struct verdict *verdict);
// For probes, which the recorder fills in: that many in a row, or NULL.
struct hook *hooks_reserve(uint64_t count);
// What is to stand for the address `wanted.target`: a stub, or the address itself.
uint64_t hook_replacement(struct hook wanted, const struct verdict *verdict);

// The same for the result of a GetProcAddress function, which may lie in no module. Each system has
// its own, which holds the modules itself.
uint64_t hook_for_gl_pointer(const char *name, uint64_t function);

// Tells the user, in one line of those three parts.
void hook_note_about(const char *before, const char *subject, const char *after);

#pragma GCC visibility pop
