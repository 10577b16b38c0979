// What a process that pauses at its exit tells the scan for leaks. It stays in that process's own
// memory, and both sides always come from one release.
#pragma once

#include <stdint.h>

struct exit_state {
    uint64_t password; // the recording's: it shows that this is the process that asked
    uint64_t
        return_slot;    // of a frame of weft's that has saved all registers, on the exiting thread
    uint64_t exit_code; // the function that runs that frame as a handler, or 0
    uint64_t thread_pointer;
    uint64_t arguments;    // on the first thread's stack, below the environment
    uint64_t allocator;    // an address in its code
    uint64_t own_mappings; // the first struct range_list of memory.h
};
