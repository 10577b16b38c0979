// Samples from suspending threads, on a thread of its own. It needs no privileges.
#pragma once

#include "record/sampling/sampler.h"
#include "record/windows/sampling/guardian.h"

struct suspender;

struct suspender *suspender_start(const struct sampler_options *options, struct guardian *guardian,
                                  struct error *error);
// Also for the first process. Safe to call from any thread.
void suspender_follow(struct suspender *suspender, uint32_t pid);
void suspender_pause(struct suspender *suspender);
void suspender_resume(struct suspender *suspender);
void suspender_finish(struct suspender *suspender);
