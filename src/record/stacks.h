// The call stacks of a recording: gives modules, locations and stacks their ids, writes their
// rows, and has each new location named on a thread of its own.
#pragma once

#include "trace/writer.h"

struct stacks;

struct stacks *stacks_create(struct trace_writer *writer);
// Waits until every location has its symbols, and frees everything.
void stacks_finish(struct stacks *stacks);
