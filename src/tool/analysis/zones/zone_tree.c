#include "analysis/zones/zone_tree.h"

#include "analysis/zones/zone_ranking.h"
#include "base/memory.h"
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
    const struct map *chosen; // the first sites of the names that are told apart, or NULL for all
    struct step recent[RECENT_STEPS]; // spares most of them looking up the name
    ARRAY(struct level) path;
    ARRAY(uint32_t) summary_nodes;
    ARRAY(struct cost) costs; // by node
};

static uint32_t find_child(struct gathering *gathering, uint32_t parent, uint32_t id) {
    static const struct trace_site others = {.name = "[other names]", .file = ""};
    const struct trace *trace = gathering->tree.trace;
    const struct trace_site *site =
        !gathering->chosen || map_get(gathering->chosen, trace_first_site_named_like(trace, id))
            ? trace_site(trace, id)
            : &others;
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

static void add_paths(void *context, const struct trace_path_summary *paths, size_t count) {
    struct gathering *gathering = context;
    ARRAY_EXTEND(&gathering->summary_nodes, count + 1);
    uint32_t *nodes = gathering->summary_nodes.items;
    for (size_t i = 0; i < count; i++) {
        nodes[i + 1] = child_of(gathering, nodes[paths[i].parent], paths[i].site);
        cost_add(&gathering->costs.items[nodes[i + 1]],
                 (struct cost){paths[i].self_ns, paths[i].count});
    }
}

static void gather_part(void *context, size_t part, struct trace *view) {
    struct gathering *gathering = (struct gathering *)context + part;
    trace_walk_zone_paths(view, gathering->filter, add_zones, add_paths, gathering);
}

// `tree` may be the gathering's own.
static void charge(struct call_tree *tree, const struct gathering *gathering) {
    const struct call_tree *part = &gathering->tree;
    uint32_t *nodes = memory_zeroed(gathering->costs.count + 1, sizeof *nodes);
    for (uint32_t node = 1; node < gathering->costs.count; node++) {
        const struct call_node *own = &part->nodes.all.items[node];
        const struct function *function = &part->functions.items[own->function];
        nodes[node] = tree == part
                          ? node
                          : call_tree_child(tree, nodes[own->parent],
                                            &(struct trace_symbol){.function = function->name,
                                                                   .file = function->file,
                                                                   .line = function->line});
        call_tree_charge(tree, nodes[node], gathering->costs.items[node]);
    }
    free(nodes);
}

struct call_tree zone_tree_compute(struct trace *trace, const struct trace_filter *filter,
                                   size_t most_names) {
    struct map chosen = {0};
    if (zone_names_are_worth_choosing(trace, most_names))
        zone_names_choose(trace, filter, (struct zone_choice){ZONES_BY_TOTAL, .most = most_names},
                          &chosen);
    size_t count = trace_zone_part_count(trace, filter);
    struct gathering *parts = memory_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i].tree.trace = trace;
        parts[i].filter = filter;
        parts[i].chosen = chosen.count ? &chosen : NULL;
    }
    trace_read_zone_parts(trace, filter, count, gather_part, parts);
    for (struct gathering *part = parts; part < parts + count; part++) {
        charge(&parts->tree, part);
        ARRAY_FREE(&part->path);
        ARRAY_FREE(&part->summary_nodes);
        ARRAY_FREE(&part->costs);
        if (part != parts)
            call_tree_free(&part->tree);
    }
    struct call_tree tree = parts->tree;
    free(parts);
    map_free(&chosen);
    call_tree_finish(&tree);
    return tree;
}
