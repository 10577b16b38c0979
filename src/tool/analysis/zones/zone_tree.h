// Zones as a call tree, in which a zone's name stands for a function.
#pragma once

#include "analysis/trees/call_tree.h"

// Of the zones that touch the filter's range: a cost is their self time within it, and their
// number. Finished.
// Where there are far more than `most_names`, those with the least time become one.
struct call_tree zone_tree_compute(struct trace *trace, const struct trace_filter *filter,
                                   size_t most_names);
