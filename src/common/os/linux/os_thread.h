// What the runtime needs of the calling thread, inline. Every folder under os/ has this file.
#pragma once

#include "arch.h"

#include <errno.h>
#include <link.h>
#include <stdarg.h>
#include <stdbool.h>

enum { OS_HAS_SIDE_STACKS = 1 };

// Weak, so that they are null while the module that holds this copy is not relocated.
#pragma weak program_invocation_name
#pragma weak _r_debug

// Whether anything else here or in os.h may be used. Not so in an ifunc resolver: the modules are
// only partly relocated then, and a static program has no thread-local storage yet. Ask only ahead
// of the constructors.
static inline bool os_is_ready(void) {
    // libc takes the name when it starts. In a dynamic program, .preinit_array runs before that.
    return (&program_invocation_name && program_invocation_name && *program_invocation_name) ||
           (&_r_debug && _r_debug.r_ldbase && _r_debug.r_state == RT_CONSISTENT);
}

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

static inline bool os_long_double_is_double(va_list *arguments) {
    (void)arguments;
    return false;
}
