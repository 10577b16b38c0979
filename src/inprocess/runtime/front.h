// The way into the core that serves this process, for the macros' functions and for hooks.
#pragma once

#include "runtime/rendezvous.h"

// Keeps os_last_error().
void front_record(const struct event *event);
// False if nothing records.
bool front_start(void);

// Zero until the core is found.
extern __attribute__((visibility("hidden"))) intptr_t front_writer_offset;
extern __attribute__((visibility("hidden"))) const struct function_sites *front_functions;
