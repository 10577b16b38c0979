// Keeps forks apart from weft's use of the loader's lock. glibc does not reset that lock in a
// child, whose next dlopen would wait for good. Neither side waits longer than a second.
#pragma once

#pragma GCC visibility push(hidden)

void fork_guard_enter(void);
void fork_guard_leave(void);

#pragma GCC visibility pop
