// INVARIANT(condition) states what weft's own code guarantees. The sanitizer builds check it; the
// others only compile the condition, which therefore must have no effects.
// It is never for input: a file may be damaged, and the program can overwrite shared memory.
#pragma once

#if defined(WEFT_INVARIANTS_REPORT)
#include <stdio.h>
#include <stdlib.h>
#define INVARIANT(condition)                                                                       \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: broken invariant: %s\n", __FILE__, __LINE__, #condition),      \
            abort()))
#elif defined(WEFT_INVARIANTS_TRAP) // inside the program, where libc may be unsafe to call
#define INVARIANT(condition) ((condition) ? (void)0 : __builtin_trap())
#else
#define INVARIANT(condition) ((void)sizeof(!(condition)))
#endif
