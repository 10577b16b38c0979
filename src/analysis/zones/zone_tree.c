#include "analysis/zones/zone_tree.h"

#include "trace/zones.h"

struct level {
    uint32_t site, node;
};

struct gathering {
    struct call_tree tree;
    struct map nodes; // by parent and site, which spares looking up the name
    ARRAY(struct level) previous_path;
};

static uint32_t child_of(struct gathering *gathering, uint32_t parent, uint32_t id) {
    uint32_t node = (uint32_t)map_get(&gathering->nodes, map_pair_key(parent, id));
    if (node)
        return node;
    const struct trace_site *site = trace_site(gathering->tree.trace, id);
    node = call_tree_child(
        &gathering->tree, parent,
        &(struct trace_symbol){.function = site->name, .file = site->file, .line = site->line});
    map_put(&gathering->nodes, map_pair_key(parent, id), node);
    return node;
}

static void add_zone(void *context, const struct trace_zone *zone, const uint32_t *sites) {
    struct gathering *gathering = context;
    size_t known = 0, length = (size_t)zone->depth + 1;
    while (known < length && known < gathering->previous_path.count &&
           gathering->previous_path.items[known].site == sites[known])
        known++;
    uint32_t node = known ? gathering->previous_path.items[known - 1].node : 0;
    for (gathering->previous_path.count = known; known < length; known++) {
        node = child_of(gathering, node, sites[known]);
        ARRAY_PUSH(&gathering->previous_path, (struct level){sites[known], node});
    }
    call_tree_charge(&gathering->tree, node, (struct cost){zone->self_ns, 1});
}

struct call_tree zone_tree_compute(struct trace *trace, const struct trace_filter *filter) {
    struct gathering gathering = {.tree.trace = trace};
    trace_walk_zone_paths(trace, filter, add_zone, &gathering);
    call_tree_finish(&gathering.tree);
    map_free(&gathering.nodes);
    ARRAY_FREE(&gathering.previous_path);
    return gathering.tree;
}
