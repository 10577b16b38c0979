// What /proc and /sys say of the kernel's set-up.
#pragma once

#include "base/array.h"
#include "os/os.h"

#include <stdbool.h>
#include <stdint.h>

struct cpu_list {
    int *items; // the ARRAY_ macros work on it
    size_t count, capacity;
};

// The first line of a small file, or "".
void settings_read_line(const char *path, char *line, int size);
struct cpu_list settings_read_cpus(const char *path);

// Those on which a program may come to run.
struct cpu_list settings_cpus(void);
// kernel.perf_event_paranoid
long settings_paranoia(void);
// In Hz. The kernel lowers it by itself where interrupts are slow, and refuses an event above it.
uint64_t settings_highest_rate(void);
// What all rings of one user may lock beyond `ulimit -l`: kernel.perf_event_mlock_kb for each CPU.
uint64_t settings_ring_allowance(size_t cpu_count);

// A time namespace shifts os_clock_ns() by this, and not the times in the kernel's records.
int64_t perf_clock_offset_ns(void);

static inline uint64_t perf_clock_ns(void) {
    return os_clock_ns() - (uint64_t)perf_clock_offset_ns();
}
