// What only this system's sampler does.
#pragma once

#include "record/sampling/sampler.h"

// Starts on the running processes, and tells `tasks` of them. Gives a line for each reason for
// which threads are left out.
void sampler_attach(struct sampler *sampler, void (*say)(void *context, const char *line),
                    void *context);
