#include "analysis/trees/neighbours.h"

#include "analysis/numbering.h"
#include "base/memory.h"
#include "base/numbers.h"

// What a node's stack says: that the function is not in it, that it has no neighbour there, or
// else a node of that neighbour, plus FIRST_NODE.
enum { ABSENT, ALONE, FIRST_NODE = ALONE };

typedef uint32_t neighbour_rule(const struct call_node *nodes, uint32_t node, uint32_t function,
                                uint32_t of_parent);

static uint32_t caller_of(const struct call_node *nodes, uint32_t node, uint32_t function,
                          uint32_t of_parent) {
    return of_parent == ABSENT && nodes[node].function == function ? FIRST_NODE + nodes[node].parent
                                                                   : of_parent;
}

static uint32_t callee_of(const struct call_node *nodes, uint32_t node, uint32_t function,
                          uint32_t of_parent) {
    if (nodes[node].function == function)
        return ALONE;
    return of_parent == ALONE ? FIRST_NODE + node : of_parent;
}

static int compare_neighbours(const void *first, const void *second) {
    const struct neighbour *a = first, *b = second;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight)
                                            : COMPARE(a->function, b->function);
}

static struct neighbours gather(const struct call_tree *tree, const struct function *function,
                                neighbour_rule *rule) {
    const struct call_node *nodes = tree->nodes.all.items;
    uint32_t *found = memory_zeroed(tree->nodes.all.count, sizeof *found);
    struct neighbours neighbours = {0};
    struct map numbers = {0};
    for (uint32_t node = 1; node < tree->nodes.all.count; node++) {
        found[node] = rule(nodes, node, (uint32_t)(function - tree->functions.items),
                           found[nodes[node].parent]);
        if (found[node] <= ALONE || !nodes[node].self.weight)
            continue;
        uint32_t other = nodes[found[node] - FIRST_NODE].function;
        size_t number = number_key(&numbers, other);
        ARRAY_EXTEND(&neighbours, number + 1);
        neighbours.items[number].function = &tree->functions.items[other];
        cost_add(&neighbours.items[number].cost, nodes[node].self);
    }
    map_free(&numbers);
    free(found);
    ARRAY_SORT(&neighbours, compare_neighbours);
    return neighbours;
}

struct neighbours call_tree_callers(const struct call_tree *tree, const struct function *function) {
    return gather(tree, function, caller_of);
}

struct neighbours call_tree_callees(const struct call_tree *tree, const struct function *function) {
    return gather(tree, function, callee_of);
}
