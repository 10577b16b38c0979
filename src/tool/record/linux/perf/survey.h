// Asks the kernel what it would let the sampler record.
#pragma once

#include "base/error.h"

#include <stdint.h>

// What this kernel lets this user record.
struct sampler_abilities {
    uint32_t stack_bytes; // of each sample
    bool whole_stacks;    // locked memory does not limit `stack_bytes`
    bool leaves_headroom; // the program can still lock memory
    bool samples_kernel;
    bool wait_stacks, wakers;
};

enum sampler_reach { SAMPLER_DENIED, SAMPLER_USER_MODE, SAMPLER_KERNEL };
// A quick look that changes nothing, and so may come before the program is forked.
enum sampler_reach sampler_probe(void);

// Tries what sampler_start() would, and records nothing. False where that would give NULL.
bool sampler_survey(bool waits, struct sampler_abilities *abilities, struct error *error);
