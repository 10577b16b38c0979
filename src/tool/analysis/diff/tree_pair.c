#include "analysis/diff/tree_pair.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/site_names.h"

static void merge(struct call_tree *pair, const struct call_tree *tree, bool is_first,
                  struct interner *names) {
    struct trace_symbol *symbols = memory_zeroed(tree->functions.count, sizeof *symbols);
    for (size_t i = 0; i < tree->functions.count; i++) {
        const struct function *function = &tree->functions.items[i];
        uint32_t name = interner_add(names, function->name, lasting_name_length(function->name));
        symbols[i] = (struct trace_symbol){
            .function = interner_text(names, name), .file = function->file, .line = function->line};
    }
    uint32_t *places = memory_zeroed(tree->nodes.all.count, sizeof *places);
    for (size_t i = 1; i < tree->nodes.all.count; i++) {
        const struct call_node *node = &tree->nodes.all.items[i];
        int64_t weight = max_i64(node->self.weight, 0);
        places[i] = call_tree_child(pair, places[node->parent], &symbols[node->function]);
        call_tree_charge(pair, places[i],
                         is_first ? (struct cost){weight, 0} : (struct cost){0, (uint64_t)weight});
    }
    free(places);
    free(symbols);
}

struct call_tree tree_pair_of(const struct call_tree *first, const struct call_tree *second,
                              struct interner *names) {
    struct call_tree pair = {.trace = first->trace};
    merge(&pair, first, true, names);
    merge(&pair, second, false, names);
    call_tree_finish(&pair);
    return pair;
}
