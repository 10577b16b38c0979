// Tells when a process that is no child has ended.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A descriptor that is readable from then on, or -1. Linux has none before 5.3, and a container may
// deny it.
int process_end_open(uint32_t pid);

// For want of that: a descriptor that stays with the process, whoever gets its pid. -1 with ESRCH
// if it is gone.
int process_end_open_entry(uint32_t pid);
bool process_end_shows_in_entry(int entry);
