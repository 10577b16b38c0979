// What the runtime needs of the calling thread, inline. Every folder under os/ has this file.
#pragma once

#include "arch.h"

#include <errno.h>

// The word of thread-local storage at that offset.
static inline void *os_thread_word(intptr_t offset) {
    return arch_thread_word(offset);
}

// The error number that the system's calls change, and that the program must find as it left it.
static inline int os_last_error(void) {
    return errno;
}

static inline void os_set_last_error(int error) {
    errno = error;
}

// Where the stack in use ends, if that is known without a search and it holds that address; or 0.
static inline uint64_t os_stack_end(uint64_t address) {
    (void)address;
    return 0;
}
