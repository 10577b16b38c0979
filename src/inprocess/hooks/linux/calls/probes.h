// The process's side of wire/probes.h.
#pragma once

#include "hooks/linux/calls/loaded.h"

// Only while the modules are held, and before the module's code runs.
__attribute__((visibility("hidden"))) void probes_put_into(const struct loaded *module);
