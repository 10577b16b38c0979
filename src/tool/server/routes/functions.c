// Functions by their cost, and the callers and callees of one.
#include "server/routes.h"

#include "analysis/trees/neighbours.h"
#include "base/numbers.h"
#include "base/text.h"
#include "server/routes/profile.h"

enum { USUAL_FUNCTIONS = 300 };

static void put_function(struct request *request, const char *key,
                         const struct function *function) {
    json_open(&request->out, key, '{');
    profile_put_function(request, function);
    json_integer(&request->out, "self", function->self.weight);
    json_integer(&request->out, "total", function->total.weight);
    json_count(&request->out, "self_count", function->self.count);
    json_close(&request->out, '}');
}

static void put_neighbours(struct request *request, const char *key, struct neighbours neighbours,
                           size_t top) {
    json_open(&request->out, key, '[');
    for (size_t i = 0; i < min_u64(neighbours.count, top); i++) {
        json_open(&request->out, NULL, '{');
        profile_put_function(request, neighbours.items[i].function);
        json_integer(&request->out, "weight", neighbours.items[i].cost.weight);
        json_close(&request->out, '}');
    }
    json_close(&request->out, ']');
    ARRAY_FREE(&neighbours);
}

// A link may know no module, and then gets the costliest function of that name.
static const struct function *find_function(struct request *request, const struct call_tree *tree) {
    const char *name = request_text(request, "name"), *module = request_text(request, "module");
    const struct function *namesake = NULL;
    ARRAY_EACH (function, &tree->functions) {
        if (strcmp(function->name, name) != 0)
            continue;
        if (strcmp(trace_module(request->trace, function->module)->path, module) == 0)
            return function;
        if (!namesake || function->total.weight > namesake->total.weight)
            namesake = function;
    }
    return namesake;
}

// The chosen function is the one that `name` and `module` name, or else the first.
void route_functions(struct request *request) {
    bool by_total = request_choice(request, "sort", (const char *[]){"self", "total", NULL});
    const char *part = request_text(request, "match");
    size_t top = request_top(request, USUAL_FUNCTIONS);
    const struct call_tree *tree = profile_of(request);
    if (request_failed(request))
        return;
    const struct function **ranked = call_tree_rank(tree, by_total);
    const struct function *chosen = find_function(request, tree);
    size_t matches = 0;
    json_open(&request->out, "functions", '[');
    for (size_t i = 0; i < tree->functions.count; i++) {
        if (!text_contains(ranked[i]->name, part) || matches++ >= top)
            continue;
        chosen = chosen ? chosen : ranked[i];
        put_function(request, NULL, ranked[i]);
    }
    json_close(&request->out, ']');
    json_count(&request->out, "names", matches);
    json_integer(&request->out, "total", tree->total.weight);
    if (chosen) {
        put_function(request, "chosen", chosen);
        put_neighbours(request, "callers", call_tree_callers(tree, chosen), top);
        put_neighbours(request, "callees", call_tree_callees(tree, chosen), top);
    }
    free(ranked);
}
