// A flame graph, with as much of the tree under the focused box as is wide enough to see.
#include "server/routes.h"

#include "analysis/diff/tree_pair.h"
#include "analysis/numbering.h"
#include "analysis/trees/call_paths.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "server/routes/profile.h"

enum { MOST_LEVELS = 512 };

struct flame {
    const struct call_tree *tree;
    struct call_paths paths;
    ARRAY(size_t) spine; // indexes of the paths from a root to the focus
};

// What a function is, whatever its rank in this range or in this much of a growing trace: FNV-1a.
static uint32_t id_of(const struct call_tree *tree, const struct function *function) {
    const char *parts[] = {function->name, trace_module(tree->trace, function->module)->path};
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (const char *next = parts[i]; *next; next++)
            hash = (uint32_t)((uint64_t)(hash ^ (uint8_t)*next) * 0x01000193);
    return hash;
}

// Each id picks a child. Stops at one that is not among the paths.
static void follow(struct flame *flame, const uint32_t *ids, size_t count) {
    flame->spine.count = 0;
    for (size_t i = 0; i < flame->paths.count && flame->spine.count < count; i++) {
        const struct call_path *path = &flame->paths.items[i];
        if (path->depth < flame->spine.count)
            break;
        if (path->depth == flame->spine.count &&
            id_of(flame->tree, path->function) == ids[path->depth])
            ARRAY_PUSH(&flame->spine, i);
    }
}

// The focus may be too light to be among the first paths, so the detail grows on the way to it.
static struct flame flame_of(const struct call_tree *tree, enum tree_direction direction,
                             int64_t pixels, const uint32_t *ids, size_t id_count) {
    struct flame flame = {.tree = tree};
    struct tree_limits limits = {INT64_MAX, SIZE_MAX, id_count + MOST_LEVELS};
    for (int64_t weight = tree->total.weight; max_i64(1, weight / pixels) < limits.least_weight;) {
        limits.least_weight = max_i64(1, weight / pixels);
        ARRAY_FREE(&flame.paths);
        flame.paths = call_paths_of(tree, direction, &limits);
        follow(&flame, ids, id_count);
        if (flame.spine.count)
            weight = flame.paths.items[*ARRAY_LAST(&flame.spine)].total.weight;
    }
    return flame;
}

static void put_box(struct json *out, const struct call_path *path, struct map *numbers) {
    json_open(out, NULL, '[');
    json_integer(out, NULL, path->depth);
    json_integer(out, NULL, number_key(numbers, (uintptr_t)path->function));
    json_integer(out, NULL, path->total.weight);
    json_integer(out, NULL, path->self.weight);
    json_count(out, NULL, path->total.count);
    json_close(out, ']');
}

static void put_functions(struct request *request, const struct call_tree *tree,
                          const struct map *numbers) {
    const struct function **functions = memory_zeroed(numbers->count, sizeof *functions);
    MAP_EACH (entry, numbers)
        functions[entry->value - 1] = (const struct function *)(uintptr_t)entry->key;
    json_open(&request->out, "functions", '[');
    for (size_t i = 0; i < numbers->count; i++) {
        json_open(&request->out, NULL, '{');
        profile_put_function(request, functions[i]);
        json_integer(&request->out, "id", id_of(tree, functions[i]));
        json_close(&request->out, '}');
    }
    json_close(&request->out, ']');
    free(functions);
}

static void put_boxes(struct request *request, const struct flame *flame) {
    const struct call_path *paths = flame->paths.items;
    struct map numbers = {0};
    json_count(&request->out, "focus_depth", flame->spine.count);
    json_open(&request->out, "boxes", '[');
    ARRAY_EACH (index, &flame->spine)
        put_box(&request->out, &paths[*index], &numbers);
    for (size_t i = flame->spine.count ? *ARRAY_LAST(&flame->spine) + 1 : 0;
         i < flame->paths.count && paths[i].depth >= flame->spine.count; i++)
        put_box(&request->out, &paths[i], &numbers);
    json_close(&request->out, ']');
    put_functions(request, flame->tree, &numbers);
    map_free(&numbers);
}

// The weight of the stacks that have such a function, each counted once.
static int64_t weight_matching(const struct call_tree *tree, const char *text) {
    bool *is_covered = memory_zeroed(tree->nodes.all.count, sizeof *is_covered);
    int64_t weight = 0;
    for (size_t i = 1; *text && i < tree->nodes.all.count; i++) {
        const struct call_node *node = &tree->nodes.all.items[i];
        is_covered[i] = is_covered[node->parent] ||
                        text_contains(tree->functions.items[node->function].name, text);
        if (is_covered[i])
            add_capped(&weight, node->self.weight);
    }
    free(is_covered);
    return weight;
}

static void put_flame(struct request *request, const struct call_tree *tree) {
    enum tree_direction direction = request_choice(
        request, "direction",
        (const char *[]){[TREE_TOP_DOWN] = "top-down", [TREE_BOTTOM_UP] = "bottom-up", NULL});
    int64_t pixels = request_integer(request, "pixels", 1, 16384, 2048);
    size_t id_count;
    const uint32_t *ids = request_numbers(request, "focus", &id_count);
    if (request_failed(request))
        return;
    struct flame flame = flame_of(tree, direction, pixels, ids, id_count);
    json_integer(&request->out, "total", tree->total.weight);
    json_count(&request->out, "count", tree->total.count);
    json_integer(&request->out, "matched", weight_matching(tree, request_text(request, "match")));
    put_boxes(request, &flame);
    ARRAY_FREE(&flame.paths);
    ARRAY_FREE(&flame.spine);
}

// The widths are those of one run, and each count is the other's weight.
static void put_comparison(struct request *request, const struct call_tree *after,
                           bool shows_after) {
    struct trace *base = NULL;
    struct interner names = {0};
    struct call_tree before = profile_of_base(request, &base);
    struct call_tree pair =
        shows_after ? tree_pair_of(after, &before, &names) : tree_pair_of(&before, after, &names);
    put_flame(request, &pair);
    call_tree_free(&pair);
    call_tree_free(&before);
    interner_free(&names);
    if (base)
        trace_close(base);
}

void route_flame(struct request *request) {
    enum { ALONE, AFTER, BEFORE };
    int widths =
        request_choice(request, "widths", (const char *[]){"alone", "after", "before", NULL});
    const struct call_tree *tree = profile_of(request);
    if (widths == ALONE)
        put_flame(request, tree);
    else
        put_comparison(request, tree, widths == AFTER);
}
