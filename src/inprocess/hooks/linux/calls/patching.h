// Leads the GOT entries and function pointers of modules, and the results of dlsym, to stubs.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

// For arch_keeping_vectors(), with the hooked call of a call to dlsym or dlvsym.
void patching_see_lookup(void *context);

#pragma GCC visibility pop
