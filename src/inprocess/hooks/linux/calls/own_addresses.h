// A library that is linked with -Bsymbolic, or uses hidden aliases, computes the addresses of its
// own functions without the GOT. A stub would not compare equal to those.
#pragma once

#include "hooks/linux/calls/loaded.h"

// Whether the module's code or data has that address of its own. Only while the modules are held.
__attribute__((visibility("hidden"))) bool own_addresses_include(const struct loaded *module,
                                                                 uint64_t function);
// For when another module may have taken the place of one.
__attribute__((visibility("hidden"))) void own_addresses_forget(void);
