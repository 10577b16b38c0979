// Folded stacks: a line for each path of function names, outermost first, with its amount.
#include "analysis/selection.h"
#include "analysis/trees/call_tree.h"
#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "convert/export/profile.h"

#include <inttypes.h>

static uint32_t node_of_name(struct call_tree *tree, uint32_t parent, struct interner *names,
                             char *name) {
    struct trace_symbol symbol = {.function = interner_keep(names, name), .file = ""};
    free(name);
    return call_tree_child(tree, parent, &symbol);
}

static uint32_t node_of_thread(struct call_tree *tree, struct interner *names, uint32_t id) {
    const struct trace_thread *thread = trace_thread(tree->trace, id);
    if (!id)
        return 0;
    uint32_t process = node_of_name(
        tree, 0, names, program_of_process(trace_process(tree->trace, thread->process)));
    return node_of_name(tree, process, names, string_copy(thread->name));
}

// Stacks that differ only in their addresses become one path.
static struct call_tree merge_by_name(const struct profile *profile, struct interner *names,
                                      int64_t *unsampled_ns) {
    struct call_tree tree = {.trace = profile->trace};
    uint32_t *merged = memory_zeroed(profile->nodes.count, sizeof *merged);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        size_t count;
        const struct trace_symbol *symbols =
            place_symbols(profile, &profile->places.items[node->place], &count);
        for (merged[i] = node->caller ? merged[node->caller]
                                      : node_of_thread(&tree, names, node->thread);
             count--;)
            merged[i] = call_tree_child(&tree, merged[i], &symbols[count]);
        call_tree_charge(&tree, merged[i], (struct cost){node->values[profile->chosen_value], 1});
        if (strcmp(profile->values[profile->chosen_value].name, "samples") == 0 && !node->values[0])
            add_capped(unsampled_ns, node->values[1]);
    }
    free(merged);
    return tree;
}

// The format has no way to quote its separator.
static void put_name(struct bytes *line, const char *name) {
    size_t start = line->count;
    text_put_printable(line, *name ? name : "[unnamed]");
    for (size_t i = start; i < line->count; i++)
        if (line->items[i] == ';')
            line->items[i] = ':';
}

static void put_path(struct bytes *line, const struct call_tree *tree, uint32_t node) {
    ARRAY(uint32_t) functions = {0};
    for (; node; node = tree->nodes.all.items[node].parent)
        ARRAY_PUSH(&functions, tree->nodes.all.items[node].function);
    while (functions.count) {
        put_name(line, tree->functions.items[functions.items[--functions.count]].name);
        ARRAY_PUSH(line, functions.count ? ';' : ' ');
    }
    ARRAY_FREE(&functions);
}

void folded_write(const struct profile *profile, const struct export_options *options, FILE *file) {
    int64_t unsampled_ns = 0;
    struct interner names = {0};
    struct call_tree tree = merge_by_name(profile, &names, &unsampled_ns);
    struct bytes line = {0};
    for (uint32_t node = 1; node < tree.nodes.all.count; node++) {
        int64_t amount = tree.nodes.all.items[node].self.weight;
        if (amount <= 0)
            continue;
        line.count = 0;
        put_path(&line, &tree, node);
        fprintf(file, "%.*s%" PRId64 "\n", (int)line.count, (const char *)line.items, amount);
    }
    if (unsampled_ns)
        options->notice("left out %s of CPU time that has no samples: --value cpu includes it",
                        format_duration(unsampled_ns).text);
    ARRAY_FREE(&line);
    call_tree_free(&tree);
    interner_free(&names);
}
