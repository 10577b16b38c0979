// The call trees of two runs as one, with paths matched by the names of their functions.
#pragma once

#include "analysis/trees/call_tree.h"
#include "base/interner.h"

// Each cost's `weight` is the first tree's, and its `count` is the second tree's weight, so both
// add up in any view of it. Functions have no module. The result is finished, and needs `names` and
// the traces of both trees to outlast it.
struct call_tree tree_pair_of(const struct call_tree *first, const struct call_tree *second,
                              struct interner *names);
