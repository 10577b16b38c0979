#include "convert/import/frame_tree.h"

#include "convert/import/decimal.h"

#include <xxhash.h>

uint64_t frame_tree_id(const char *text, size_t length) {
    struct plain_number plain;
    if (decimal_respell(text, length, &plain))
        return XXH3_64bits(plain.text, strlen(plain.text));
    return length ? XXH3_64bits(text, length) : 0;
}

void frame_tree_add(struct frame_tree *tree, struct frame_node node) {
    ARRAY_PUSH(&tree->nodes, node);
    map_put(&tree->numbers, node.id, tree->nodes.count);
}

struct frame_node *frame_tree_find(const struct frame_tree *tree, uint64_t id) {
    uint64_t number = id ? map_get(&tree->numbers, id) : 0;
    return number ? &tree->nodes.items[number - 1] : NULL;
}

// `caller` is NULL if the node has none, or an unknown one.
static void resolve_under(struct importer *importer, const struct frame_node *caller,
                          struct frame_node *node) {
    importer->faults[FAULT_UNKNOWN_FRAME] += !caller && node->parent;
    node->is_resolved = true;
    node->is_complete = caller ? caller->is_complete : !node->parent;
    node->stack = node->caller_stack = caller ? caller->stack : 0;
    node->depth = (caller ? caller->depth : 0) + (node->frame.function != NULL);
    if (node->frame.function && importer_allows_depth(importer, node->depth))
        node->stack = importer_stack(importer, node->caller_stack,
                                     importer_location(importer, node->module, 0, &node->frame, 1));
}

const struct frame_node *frame_tree_resolve(struct frame_tree *tree, struct importer *importer,
                                            uint64_t id) {
    struct frame_node *node = frame_tree_find(tree, id);
    importer->faults[FAULT_UNKNOWN_FRAME] += id && !node;
    tree->unresolved.count = 0;
    for (; node && !node->is_resolved; node = frame_tree_find(tree, node->parent)) {
        if (!importer_allows_depth(importer, tree->unresolved.count))
            return NULL;
        ARRAY_PUSH(&tree->unresolved, node);
    }
    for (size_t i = tree->unresolved.count; i--; node = tree->unresolved.items[i])
        resolve_under(importer, node, tree->unresolved.items[i]);
    return node;
}

void frame_tree_free(struct frame_tree *tree) {
    ARRAY_FREE(&tree->nodes);
    ARRAY_FREE(&tree->unresolved);
    map_free(&tree->numbers);
}
