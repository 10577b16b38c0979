// Puts traces on one axis of time: exactly within a boot, and else by the wall clocks, corrected so
// that no message arrives before it was sent.
#pragma once

#include "trace/cut.h"

// The parts have their traces and names. This sorts them by host, and sets the rest. Returns the
// hosts, to be freed, whose texts are the traces' or constants.
struct trace_host *parts_align(struct merge_part *parts, size_t count, size_t *host_count);
