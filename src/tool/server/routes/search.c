// The next or previous event that has some text in it.
#include "server/routes.h"

#include "analysis/search.h"

static const char *const layer_names[SEARCH_OTHER] = {
    [SEARCH_ZONE] = "zones",      [SEARCH_CALL] = "calls",  [SEARCH_MESSAGE] = "messages",
    [SEARCH_GPU_ZONE] = "gpu",    [SEARCH_SPAN] = "spans",  [SEARCH_FLOW_STEP] = "flows",
    [SEARCH_LOCK_WAIT] = "locks", [SEARCH_LOSS] = "losses", [SEARCH_BOX] = "stacks",
    [SEARCH_SAMPLE] = "samples",  [SEARCH_WAIT] = "waits"};

static struct search_place request_place(struct request *request) {
    const char *layer = request_text(request, "layer");
    int64_t dur_ns = request_time(request, "dur", -1);
    struct search_place place = {
        .start_ns = request_time(request, "start", 0),
        .owner = (uint32_t)request_integer(request, "owner", 0, UINT32_MAX, 0),
        .depth = (uint32_t)request_integer(request, "depth", 0, UINT32_MAX, 0),
        .length = dur_ns < 0 ? SEARCH_ANY_LENGTH
                  : dur_ns   ? SEARCH_LASTING
                             : SEARCH_INSTANT,
        .nth = (uint32_t)request_integer(request, "nth", 0, UINT32_MAX, 0)};
    while (*layer && place.kind < SEARCH_OTHER && strcmp(layer, layer_names[place.kind]) != 0)
        place.kind++;
    return place;
}

static struct map request_owners(struct request *request, const char *name) {
    struct map owners = {0};
    size_t count;
    const uint32_t *ids = request_numbers(request, name, &count);
    for (size_t i = 0; i < count; i++)
        map_put(&owners, ids[i], 1);
    return owners;
}

// A blurred chart would miss what is rare.
static const struct stack_chart *get_chart(void *context) {
    struct layer_cache *cache = context;
    return stack_chart_usual_blur(cache->trace) ? NULL : layer_cache_chart(cache);
}

static void put_result(struct json *out, struct search_result result) {
    json_count(out, "matches", result.matches);
    json_count(out, "rank", result.rank);
    json_count(out, "own_rank", result.own_rank);
    json_put(out, "started_over", value_boolean(result.started_over));
    json_put(out, "is_function", value_boolean(result.is_function));
    if (!result.rank)
        return;
    json_open(out, "found", '{');
    json_text(out, "layer", layer_names[result.place.kind]);
    json_integer(out, "owner", result.place.owner);
    json_integer(out, "depth", result.place.depth);
    json_integer(out, "start_ns", result.place.start_ns);
    json_integer(out, "dur_ns", result.dur_ns);
    json_integer(out, "nth", result.place.nth);
    json_close(out, '}');
}

void route_search(struct request *request) {
    struct layer_cache *cache = &request->reader->layers.cache;
    struct search_owners owners = {request_owners(request, "only_threads"),
                                   request_owners(request, "only_gpu"),
                                   request_owners(request, "only_spans")};
    struct search_question question = {.text = request_text(request, "text"),
                                       .filter = request_filter(request),
                                       .owners = request_integer(request, "only", 0, 1, 0) ? &owners
                                                                                           : NULL,
                                       .from = request_place(request),
                                       .backwards = request_integer(request, "backwards", 0, 1, 0),
                                       .spans = layer_cache_spans(cache),
                                       .get_chart = get_chart,
                                       .context = cache};
    if (!request_failed(request))
        put_result(&request->out, search_next(request->trace, &question));
    map_free(&owners.threads);
    map_free(&owners.contexts);
    map_free(&owners.groups);
}
