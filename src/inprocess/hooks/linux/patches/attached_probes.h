// Probes in a running process. The recorder writes their hooks.
#pragma once

#include "hooks/calls/calls.h"

// Forgets the ids of the last recording.
__attribute__((visibility("hidden"))) void attached_probes_start_round(void);

// For a struct wire_patching.
#define PROBE_SUPPORT                                                                              \
    {                                                                                              \
        {arch_probe_entrance, arch_mark_entrance}, calls_hooks, arch_landings,                     \
            &calls_sites->shared_entry                                                             \
    }
