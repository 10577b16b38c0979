#include "analysis/zones/zone_tree.h"

#include "base/numbers.h"
#include "trace/zones.h"

enum { RECENT_STEPS = 1024 };

struct level {
    uint32_t site, node;
};

struct step {
    uint32_t parent, site, node;
};

struct gathering {
    struct call_tree tree;
    const struct trace_filter *filter;
    struct step recent[RECENT_STEPS]; // spares most of them looking up the name
    ARRAY(struct level) path;
    ARRAY(struct cost) costs; // by node
};

static uint32_t find_child(struct gathering *gathering, uint32_t parent, uint32_t id) {
    const struct trace_site *site = trace_site(gathering->tree.trace, id);
    uint32_t node = call_tree_child(
        &gathering->tree, parent,
        &(struct trace_symbol){.function = site->name, .file = site->file, .line = site->line});
    ARRAY_EXTEND(&gathering->costs, (size_t)node + 1);
    return node;
}

static inline uint32_t child_of(struct gathering *gathering, uint32_t parent, uint32_t site) {
    struct step *step = &gathering->recent[(parent * 37 + site) % RECENT_STEPS];
    if (step->parent != parent || step->site != site || !step->node)
        *step = (struct step){parent, site, find_child(gathering, parent, site)};
    return step->node;
}

static void add_zones(void *context, const struct trace_zone *zones, size_t count,
                      const uint32_t *around) {
    struct gathering *gathering = context;
    size_t known = 0; // how much of the path has its nodes
    ARRAY_EXTEND(&gathering->path, (size_t)zones[count - 1].depth + 1);
    for (size_t depth = 0; depth < zones[count - 1].depth; depth++)
        gathering->path.items[depth].site = around[depth];
    while (count--) {
        const struct trace_zone *zone = &zones[count];
        ARRAY_EXTEND(&gathering->path, (size_t)zone->depth + 1);
        struct level *path = gathering->path.items;
        path[zone->depth].site = zone->site;
        known = min_u64(known, zone->depth);
        if (!zone_touches(zone, gathering->filter))
            continue;
        uint32_t node = known ? path[known - 1].node : 0;
        for (; known <= zone->depth; known++)
            node = path[known].node = child_of(gathering, node, path[known].site);
        cost_add(&gathering->costs.items[node], (struct cost){zone->self_ns, 1});
    }
}

struct call_tree zone_tree_compute(struct trace *trace, const struct trace_filter *filter) {
    struct gathering gathering = {.tree.trace = trace, .filter = filter};
    trace_walk_zone_paths(trace, filter, add_zones, &gathering);
    for (uint32_t node = 1; node < gathering.costs.count; node++)
        call_tree_charge(&gathering.tree, node, gathering.costs.items[node]);
    ARRAY_FREE(&gathering.path);
    ARRAY_FREE(&gathering.costs);
    call_tree_finish(&gathering.tree);
    return gathering.tree;
}
