// Who calls a function, and whom it calls.
#pragma once

#include "analysis/trees/call_tree.h"

struct neighbour {
    const struct function *function;
    struct cost cost;
};

struct neighbours {
    struct neighbour *items;
    size_t count, capacity;
};

// The heaviest first; release with ARRAY_FREE(). The tree must be finished. In a recursion the
// outermost call has the caller and the innermost the callee, so no cost counts twice.
struct neighbours call_tree_callers(const struct call_tree *tree, const struct function *function);
struct neighbours call_tree_callees(const struct call_tree *tree, const struct function *function);
