// A call tree as rows to print: parents before their children, and the heaviest child first.
#pragma once

#include "analysis/trees/call_tree.h"

enum tree_direction {
    TREE_TOP_DOWN,  // a child is a function that its parent called
    TREE_BOTTOM_UP, // a child is a caller; the roots are where the cost arose
};

struct tree_limits {
    int64_t least_weight;
    size_t most_children; // also of roots
    size_t most_levels;
};

struct call_path {
    const struct function *function;
    uint32_t depth;     // 0 for a root
    bool is_last;       // of its parent's rows
    bool is_only_child; // among the rows
    struct cost self, total;
};

struct call_paths {
    struct call_path *items;
    size_t count, capacity;
};

// The tree must be finished, and outlast the rows. Release them with ARRAY_FREE().
struct call_paths call_paths_of(const struct call_tree *tree, enum tree_direction direction,
                                const struct tree_limits *limits);
