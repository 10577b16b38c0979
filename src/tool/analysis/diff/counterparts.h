// Finds the threads of one run that stand for some of another.
#pragma once

#include "trace/reader.h"

// The nth thread of a name stands for the nth of that name. Threads are often named after their
// executable, which may differ, so those whose names only one run has are paired in their order.
// Both arrays are by thread. Release the result with free().
bool *counterparts_of(const struct trace *trace, const bool *threads, const struct trace *other);
