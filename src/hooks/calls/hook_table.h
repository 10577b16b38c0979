// Makes hooks. Only while the modules are held.
#pragma once

#include "hooks/calls/rules.h"

#pragma GCC visibility push(hidden)

// The hook of a PLT entry, or NULL if its calls are of no interest.
struct hook *hook_for_call(const char *name, const struct loaded *caller, uint64_t *entry);
// What is to stand for the address of that function: a stub, or the address itself.
uint64_t hook_for_pointer(const char *name, uint64_t function);
// The same for what a GetProcAddress function returned, which may lie in no module.
uint64_t hook_for_gl_pointer(const char *name, uint64_t function);

// Tells the user, in one line of those three parts.
void hook_note_about(const char *before, const char *subject, const char *after);

#pragma GCC visibility pop
