// Costs by function and by call path. A cost is CPU time for samples, and bytes for the heap.
#pragma once

#include "analysis/sums.h"
#include "base/array.h"
#include "base/id_table.h"
#include "base/map.h"
#include "trace/reader.h"

struct cost {
    int64_t weight;
    uint64_t count;
};

static inline void cost_add(struct cost *sum, struct cost part) {
    add_capped(&sum->weight, part.weight);
    sum->count += part.count;
}

// One name in one module. Inlined code counts as a call.
struct function {
    const char *name;
    uint32_t module;
    struct cost self;
    struct cost total; // of the stacks that have it, each counted once
    // Its line with the most weight of its own, or if there is none, one at which it made a call.
    const char *file;
    uint32_t line;
    int64_t line_weight;
};

struct call_node {
    uint32_t function, parent;
    struct cost self, total;
};

// Node 0 is the root and has no function. A parent precedes its children.
struct call_nodes {
    ARRAY(struct call_node) all;
    struct id_table by_parent_and_function;
};

// Zero-initialised but for `trace` it is empty.
struct call_tree {
    const struct trace *trace;
    ARRAY(struct function) functions;
    struct call_nodes nodes;
    struct cost total;

    struct map name_numbers, function_numbers, weights_by_line;
    ARRAY(uint32_t) nodes_by_stack, unresolved;
    ARRAY(int64_t) weights_by_stack;
};

void call_tree_add(struct call_tree *tree, uint32_t stack, struct cost cost);
// Adds a cost that has no stack, as an outermost function. `name` must outlast the tree.
void call_tree_add_label(struct call_tree *tree, const char *name, struct cost cost);
// For costs whose paths are no stacks: the node of `symbol` under `parent`, added if it is missing.
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent,
                         const struct trace_symbol *symbol);
// Adds a cost to a node, and returns the node's function.
uint32_t call_tree_charge(struct call_tree *tree, uint32_t index, struct cost cost);
// The index in `functions` of a stack's innermost one.
uint32_t call_tree_leaf(struct call_tree *tree, uint32_t stack);
// Sums up the totals. Nothing may be added afterwards.
void call_tree_finish(struct call_tree *tree);
// Gives each function that spends its time mostly in others the line of its costliest call. Its own
// hottest line may be one that hardly ran. At most once, for a finished tree.
void call_tree_point_at_calls(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

// All functions, the largest first. Release with free().
const struct function **call_tree_rank(const struct call_tree *tree, bool by_total);

// Adds the child if it is missing.
uint32_t call_nodes_child(struct call_nodes *nodes, uint32_t parent, uint32_t function);
void call_nodes_free(struct call_nodes *nodes);
