// What /proc and /sys say of the kernel's set-up.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct cpu_list {
    int *items; // the ARRAY_ macros work on it
    size_t count, capacity;
};

struct cpu_list settings_online_cpus(void);
// kernel.perf_event_paranoid
long settings_paranoia(void);
// What all rings of one user may lock beyond `ulimit -l`: kernel.perf_event_mlock_kb for each CPU.
uint64_t settings_ring_allowance(size_t cpu_count);
