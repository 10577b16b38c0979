// Leads the GOT entries and function pointers of modules, and the results of dlsym, to stubs.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

// For arch_keeping_vectors(), with the passage of a call to dlsym or dlvsym.
void patching_see_lookup(void *context);
// What to give the program for the result of a GetProcAddress function.
uint64_t patching_gl_pointer(const char *name, uint64_t function);

#pragma GCC visibility pop
