// What a process that pauses at its exit tells the scan for leaks. It stays in that process's own
// memory, and both sides always come from one release.
#pragma once

#include <stdint.h>

struct exit_state {
    uint64_t password;    // the recording's: it shows that this is the process that asked
    uint64_t stack_start; // the lowest word of the exiting thread's stack that is the program's
    uint64_t thread_pointer;
    uint64_t arguments;    // on the first thread's stack, below the environment
    uint64_t allocator;    // an address in its code
    uint64_t own_mappings; // the first struct range_list of memory.h
};
