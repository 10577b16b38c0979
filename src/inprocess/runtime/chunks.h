// Finding the place for a thread's next word. Only for the writer's own thread. It holds a chunk
// from its claim until it moves on or finds a seal; only the recorder frees one.
#pragma once

#include "runtime/core.h"
#include "runtime/waiting.h"

// The blank at the first unwritten word of the thread's chunk, which is replaced if it is full.
// 0 if there is no room and the event must be dropped.
uint64_t chunks_next_blank(struct writer *writer, struct waiting *waiting);
