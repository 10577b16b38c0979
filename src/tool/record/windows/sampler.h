// What the sampler needs on Windows, beyond record/sampling/sampler.h.
#pragma once

#include "record/sampling/sampler.h"

// For each process after the first, once `tasks` knows of it.
void sampler_follow(struct sampler *sampler, uint32_t pid);
// Once `tasks` knows of the process.
void sampler_begin(struct sampler *sampler, int64_t time_ns);
