// The address space of each running process, kept up to date from the kernel's records. Report
// everything in order of time. Start it zero-initialised, with `modules` set. Needs the sampler's
// lock.
#pragma once

#include "record/stacks/address_space.h"

struct live_processes {
    struct modules *modules;
    struct map by_pid;
    uint32_t gaps; // how often records were lost
};

// With one pid twice, a new thread.
void live_processes_forked(struct live_processes *processes, uint32_t parent, uint32_t child);
void live_processes_execed(struct live_processes *processes, uint32_t pid);
void live_processes_mapped(struct live_processes *processes, const struct code_mapping *mapping);
void live_processes_thread_exited(struct live_processes *processes, uint32_t pid);
// Each process then has its mappings read from /proc, when they are next needed.
void live_processes_missed_records(struct live_processes *processes);

// Valid until the next call.
const struct address_space *live_processes_space(struct live_processes *processes, uint32_t pid);
void live_processes_free(struct live_processes *processes);
