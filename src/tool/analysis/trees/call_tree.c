#include "analysis/trees/call_tree.h"

#include "analysis/numbering.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/shown_stacks.h"

#include <string.h>

struct child_search {
    const struct call_node *nodes;
    uint64_t key;
};

static uint64_t key_of(const void *search, uint32_t id) {
    const struct call_node *node = &((const struct child_search *)search)->nodes[id];
    return map_pair_key(node->parent, node->function);
}

static bool has_key(const void *search, uint32_t id) {
    return key_of(search, id) == ((const struct child_search *)search)->key;
}

uint32_t call_nodes_child(struct call_nodes *nodes, uint32_t parent, uint32_t function) {
    struct child_search search = {nodes->all.items, map_pair_key(parent, function)};
    uint32_t child =
        id_table_add(&nodes->by_parent_and_function, search.key, key_of, has_key, &search);
    ARRAY_EXTEND(&nodes->all, (size_t)child + 1);
    nodes->all.items[child].function = function;
    nodes->all.items[child].parent = parent;
    return child;
}

void call_nodes_free(struct call_nodes *nodes) {
    ARRAY_FREE(&nodes->all);
    id_table_free(&nodes->by_parent_and_function);
}

static uint32_t function_of(struct call_tree *tree, const struct trace_symbol *symbol,
                            uint32_t module) {
    // Generated code of one name is one function, whichever process made it.
    uint32_t owner = trace_module(tree->trace, module)->pid ? UINT32_MAX : module;
    uint64_t key = map_pair_key(owner, number_name(&tree->name_numbers, symbol->function));
    uint32_t number = number_key(&tree->function_numbers, key);
    if (number == tree->functions.count)
        ARRAY_PUSH(&tree->functions, (struct function){.name = symbol->function,
                                                       .module = module,
                                                       .file = symbol->file,
                                                       .line = symbol->line});
    return number;
}

static uint32_t descend(struct call_tree *tree, uint32_t node, uint32_t location) {
    uint32_t module = trace_location(tree->trace, location)->module;
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(tree->trace, location, &count);
    while (count--)
        node = call_nodes_child(&tree->nodes, node, function_of(tree, &symbols[count], module));
    return node;
}

static uint32_t node_of(struct call_tree *tree, uint32_t stack) {
    if (!stack)
        return descend(tree, 0, 0);
    ARRAY_EXTEND(&tree->nodes_by_stack, (size_t)stack + 1);
    uint32_t *known = tree->nodes_by_stack.items;
    for (; stack && !known[stack]; stack = trace_stack(tree->trace, stack)->caller)
        ARRAY_PUSH(&tree->unresolved, stack);
    uint32_t node = known[stack];
    while (tree->unresolved.count) {
        stack = tree->unresolved.items[--tree->unresolved.count];
        node = known[stack] = descend(tree, node, trace_stack(tree->trace, stack)->location);
    }
    return node;
}

uint32_t call_tree_leaf(struct call_tree *tree, uint32_t stack) {
    uint32_t node = node_of(tree, trace_shown_stack(tree->trace, stack));
    return tree->nodes.all.items[node].function;
}

static void weigh_line(struct call_tree *tree, uint32_t number, uint32_t stack, int64_t weight) {
    size_t count;
    const struct trace_symbol *symbol =
        trace_symbols(tree->trace, trace_stack(tree->trace, stack)->location, &count);
    if (!symbol->line || weight <= 0)
        return;
    weight = add_capped_by_key(&tree->weights_by_line, map_pair_key(number, symbol->line), weight);
    struct function *function = &tree->functions.items[number];
    if (weight > function->line_weight) {
        function->file = symbol->file;
        function->line = symbol->line;
        function->line_weight = weight;
    }
}

uint32_t call_tree_charge(struct call_tree *tree, uint32_t index, struct cost cost) {
    struct call_node *node = &tree->nodes.all.items[index];
    cost_add(&node->self, cost);
    cost_add(&tree->functions.items[node->function].self, cost);
    cost_add(&tree->total, cost);
    return node->function;
}

void call_tree_add(struct call_tree *tree, uint32_t stack, struct cost cost) {
    stack = trace_shown_stack(tree->trace, stack);
    weigh_line(tree, call_tree_charge(tree, node_of(tree, stack), cost), stack, cost.weight);
    ARRAY_EXTEND(&tree->weights_by_stack, (size_t)stack + 1);
    add_capped(&tree->weights_by_stack.items[stack], cost.weight);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent,
                         const struct trace_symbol *symbol) {
    return call_nodes_child(&tree->nodes, parent, function_of(tree, symbol, 0));
}

void call_tree_add_label(struct call_tree *tree, const char *name, struct cost cost) {
    struct trace_symbol label = {.function = name, .file = ""};
    call_tree_charge(tree, call_tree_child(tree, 0, &label), cost);
}

struct links {
    uint32_t first_child, next_sibling;
};

// A depth-first walk, in which only the outermost call of a recursion adds to its function.
static void total_functions(struct call_tree *tree, const struct links *links) {
    const struct call_node *nodes = tree->nodes.all.items;
    uint32_t *open_calls = memory_zeroed(tree->functions.count, sizeof *open_calls);
    for (uint32_t node = links[0].first_child; node;) {
        if (!open_calls[nodes[node].function]++)
            cost_add(&tree->functions.items[nodes[node].function].total, nodes[node].total);
        uint32_t next = links[node].first_child;
        for (; !next && node; node = nodes[node].parent) {
            open_calls[nodes[node].function]--;
            next = links[node].next_sibling;
        }
        node = next;
    }
    free(open_calls);
}

void call_tree_finish(struct call_tree *tree) {
    ARRAY_EXTEND(&tree->nodes.all, 1);
    struct call_node *nodes = tree->nodes.all.items;
    struct links *links = memory_zeroed(tree->nodes.all.count, sizeof *links);
    for (uint32_t node = (uint32_t)tree->nodes.all.count - 1; node; node--) {
        uint32_t parent = nodes[node].parent;
        cost_add(&nodes[node].total, nodes[node].self);
        cost_add(&nodes[parent].total, nodes[node].total);
        links[node].next_sibling = links[parent].first_child;
        links[parent].first_child = node;
    }
    total_functions(tree, links);
    free(links);
}

static void weigh_calls(struct call_tree *tree, uint32_t stack, struct map *weights_by_line) {
    size_t count;
    const struct trace_symbol *symbol =
        trace_symbols(tree->trace, trace_stack(tree->trace, stack)->location, &count);
    const struct call_node *nodes = tree->nodes.all.items;
    for (uint32_t node = tree->nodes_by_stack.items[stack]; count--;
         symbol++, node = nodes[node].parent) {
        struct function *function = &tree->functions.items[nodes[node].function];
        if (!symbol->line || function->self.weight >= function->total.weight / 4)
            continue;
        int64_t weight =
            add_capped_by_key(weights_by_line, map_pair_key(nodes[node].function, symbol->line),
                              tree->weights_by_stack.items[stack]);
        if (weight > function->line_weight) {
            function->file = symbol->file;
            function->line = symbol->line;
            function->line_weight = weight;
        }
    }
}

// A stack's id is greater than its caller's.
void call_tree_point_at_calls(struct call_tree *tree) {
    struct map weights_by_line = {0};
    int64_t *weights = tree->weights_by_stack.items;
    for (uint32_t stack = (uint32_t)tree->weights_by_stack.count; stack-- > 1;) {
        if (weights[stack] <= 0)
            continue;
        weigh_calls(tree, stack, &weights_by_line);
        add_capped(&weights[trace_stack(tree->trace, stack)->caller], weights[stack]);
    }
    map_free(&weights_by_line);
}

void call_tree_free(struct call_tree *tree) {
    ARRAY_FREE(&tree->functions);
    call_nodes_free(&tree->nodes);
    map_free(&tree->name_numbers);
    map_free(&tree->function_numbers);
    map_free(&tree->weights_by_line);
    ARRAY_FREE(&tree->nodes_by_stack);
    ARRAY_FREE(&tree->unresolved);
    ARRAY_FREE(&tree->weights_by_stack);
}

static int compare_functions(const void *first, const void *second, void *by_total) {
    const struct function *a = *(const struct function *const *)first;
    const struct function *b = *(const struct function *const *)second;
    int self = COMPARE(b->self.weight, a->self.weight);
    int total = COMPARE(b->total.weight, a->total.weight);
    if (total && (*(const bool *)by_total || !self))
        return total;
    return self ? self : COMPARE(a, b);
}

const struct function **call_tree_rank(const struct call_tree *tree, bool by_total) {
    const struct function **ranked = memory_zeroed(tree->functions.count, sizeof *ranked);
    for (size_t i = 0; i < tree->functions.count; i++)
        ranked[i] = &tree->functions.items[i];
    qsort_r(ranked, tree->functions.count, sizeof *ranked, compare_functions, &by_total);
    return ranked;
}
