#include "analysis/trees/call_paths.h"

#include "base/memory.h"
#include "base/numbers.h"

// One cost on its way up the top-down tree, and down the inverted one.
struct climber {
    uint32_t source, target;
    struct cost cost;
};

// Returns how many go on. Paths that are too light to be shown are not followed, since the whole
// inverted tree can be as large as the depth times the original.
static size_t climb_one_level(struct call_nodes *inverted, const struct call_node *nodes,
                              struct climber *climbers, size_t count, int64_t least_weight) {
    for (struct climber *climber = climbers; climber < climbers + count; climber++) {
        bool is_root = !climber->target;
        climber->target =
            call_nodes_child(inverted, climber->target, nodes[climber->source].function);
        climber->source = nodes[climber->source].parent;
        struct call_node *target = &inverted->all.items[climber->target];
        cost_add(&target->total, climber->cost);
        if (is_root)
            target->self = target->total;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (climbers[i].source &&
            inverted->all.items[climbers[i].target].total.weight >= least_weight)
            climbers[kept++] = climbers[i];
    return kept;
}

static struct call_nodes invert(const struct call_nodes *nodes, const struct tree_limits *limits) {
    struct climber *climbers = memory_zeroed(nodes->all.count, sizeof *climbers);
    size_t count = 0;
    for (uint32_t node = 1; node < nodes->all.count; node++) {
        struct cost self = nodes->all.items[node].self;
        if (self.count || self.weight)
            climbers[count++] = (struct climber){node, 0, self};
    }
    struct call_nodes inverted = {0};
    ARRAY_EXTEND(&inverted.all, 1);
    for (size_t level = 0; count && level < limits->most_levels; level++)
        count = climb_one_level(&inverted, nodes->all.items, climbers, count, limits->least_weight);
    free(climbers);
    return inverted;
}

struct step {
    uint32_t node, depth;
    bool is_last, is_only_child;
};

struct walk {
    const struct call_node *nodes;
    const struct tree_limits *limits;
    ARRAY(uint32_t) shown; // by parent, then the heaviest first
    uint32_t *first_child; // by node: an index of `shown`, plus 1
    ARRAY(struct step) pending;
};

static int compare_nodes(const void *first, const void *second, void *nodes) {
    const struct call_node *a = (const struct call_node *)nodes + *(const uint32_t *)first;
    const struct call_node *b = (const struct call_node *)nodes + *(const uint32_t *)second;
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    return a->total.weight != b->total.weight ? COMPARE(b->total.weight, a->total.weight)
                                              : COMPARE(a, b);
}

static void index_children(struct walk *walk, size_t node_count) {
    for (uint32_t node = 1; node < node_count; node++)
        if (walk->nodes[node].total.weight >= walk->limits->least_weight)
            ARRAY_PUSH(&walk->shown, node);
    ARRAY_SORT_WITH(&walk->shown, compare_nodes, (void *)walk->nodes);
    walk->first_child = memory_zeroed(node_count, sizeof *walk->first_child);
    for (uint32_t i = (uint32_t)walk->shown.count; i; i--)
        walk->first_child[walk->nodes[walk->shown.items[i - 1]].parent] = i;
}

static void push_children(struct walk *walk, uint32_t parent, uint32_t depth) {
    if (!walk->shown.count || !walk->first_child[parent] || depth >= walk->limits->most_levels)
        return;
    size_t first = walk->first_child[parent] - 1, end = first;
    while (end < walk->shown.count && walk->nodes[walk->shown.items[end]].parent == parent &&
           end - first < walk->limits->most_children)
        end++;
    for (size_t i = end; i > first; i--)
        ARRAY_PUSH(&walk->pending,
                   (struct step){walk->shown.items[i - 1], depth, i == end, end - first == 1});
}

static struct call_paths flatten(const struct call_tree *tree, const struct call_nodes *nodes,
                                 const struct tree_limits *limits) {
    struct walk walk = {.nodes = nodes->all.items, .limits = limits};
    struct call_paths paths = {0};
    index_children(&walk, nodes->all.count);
    push_children(&walk, 0, 0);
    while (walk.pending.count) {
        struct step step = walk.pending.items[--walk.pending.count];
        const struct call_node *node = &walk.nodes[step.node];
        ARRAY_PUSH(&paths,
                   (struct call_path){&tree->functions.items[node->function], step.depth,
                                      step.is_last, step.is_only_child, node->self, node->total});
        push_children(&walk, step.node, step.depth + 1);
    }
    ARRAY_FREE(&walk.shown);
    ARRAY_FREE(&walk.pending);
    free(walk.first_child);
    return paths;
}

struct call_paths call_paths_of(const struct call_tree *tree, enum tree_direction direction,
                                const struct tree_limits *limits) {
    if (direction == TREE_TOP_DOWN)
        return flatten(tree, &tree->nodes, limits);
    struct call_nodes inverted = invert(&tree->nodes, limits);
    struct call_paths paths = flatten(tree, &inverted, limits);
    call_nodes_free(&inverted);
    return paths;
}
