// Frames that name their callers by id, in any order, and the stacks that they make.
#pragma once

#include "convert/import/importer.h"

struct frame_node {
    struct import_frame frame; // without a function it is left out of stacks
    const char *module;
    uint64_t id, parent; // 0 for none
    // Set by frame_tree_resolve().
    uint32_t stack, caller_stack, depth;
    bool is_resolved, is_complete;
};

// Zero-initialised it is empty.
struct frame_tree {
    ARRAY(struct frame_node) nodes;
    struct map numbers; // by id, from 1
    ARRAY(struct frame_node *) unresolved;
};

// An id for any string or number in JSON, or 0 for the empty one. 7, 7.0 and "7" are the same.
uint64_t frame_tree_id(const char *text, size_t length);
// Replaces a node of the same id. The caller counts it as held.
void frame_tree_add(struct frame_tree *tree, struct frame_node node);
// Both give NULL for an unknown id. Nodes move when one is added.
struct frame_node *frame_tree_find(const struct frame_tree *tree, uint64_t id);
// Counts unknown frames. Frames that call each other in a circle make too deep a stack.
const struct frame_node *frame_tree_resolve(struct frame_tree *tree, struct importer *importer,
                                            uint64_t id);
void frame_tree_free(struct frame_tree *tree);
