// The process's side of wire/probes.h. Only while the modules are held.
#pragma once

#include "hooks/linux/calls/loaded.h"

#pragma GCC visibility push(hidden)

// Before the module's code runs.
void probes_put_into(const struct loaded *module);
// Of a function that the module exports, from its debug information. NULL if there is none.
const char *probes_find_signature(const struct loaded *module, const char *name);

#pragma GCC visibility pop
