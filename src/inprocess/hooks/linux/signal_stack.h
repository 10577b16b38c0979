// Gives a thread an alternate signal stack, so that the timer's signal takes nothing of the stack
// that it interrupts: the kernel's frame alone has some kilobytes. The program does not see it, and
// one of its own takes its place.
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Both are for the calling thread. False if there is no memory.
bool signal_stack_provide(void);
void signal_stack_release(void);

#pragma GCC visibility pop
