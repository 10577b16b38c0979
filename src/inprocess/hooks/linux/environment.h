// weft's entries in the environment of a program that is about to be started.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Calls `run` with that environment, or with a copy in which LD_PRELOAD is as it should be.
// `flags` are the enum wire_launch_flag that tell what it lacks.
int environment_launch(char *const *environment,
                       int (*run)(const void *context, char *const *environment, uint64_t flags),
                       const void *context);
// For a function of libc that starts a program with `environ`, where no copy can be put in.
void environment_prepare_own(void);
