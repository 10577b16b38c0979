// The next or previous event that has some text in it.
#include "server/routes.h"

#include "analysis/search.h"

void route_search(struct request *request) {
    static const char *const kinds[] = {[SEARCH_ZONE] = "zones",
                                        [SEARCH_CALL] = "calls",
                                        [SEARCH_MESSAGE] = "messages",
                                        [SEARCH_GPU_ZONE] = "gpu",
                                        [SEARCH_SPAN] = "spans",
                                        [SEARCH_FLOW_STEP] = "flows",
                                        NULL};
    const char *text = request_text(request, "text");
    bool backwards = request_integer(request, "backwards", 0, 1, 0);
    struct search_place from = {
        .start_ns = request_time(request, "start", 0),
        .owner = (uint32_t)request_integer(request, "owner", 0, UINT32_MAX, 0),
        .kind = request_choice(request, "layer", kinds),
        .depth = (uint32_t)request_integer(request, "depth", 0, UINT32_MAX, 0)};
    struct trace_filter filter = request_filter(request);
    if (request_failed(request))
        return;
    struct search_result result =
        search_next(request->trace, layer_cache_spans(&request->reader->layers.cache), &filter,
                    text, from, backwards);
    struct json *out = &request->out;
    json_count(out, "matches", result.matches);
    json_count(out, "rank", result.rank);
    if (!result.rank)
        return;
    json_open(out, "found", '{');
    json_text(out, "layer", kinds[result.place.kind]);
    json_integer(out, "owner", result.place.owner);
    json_integer(out, "depth", result.place.depth);
    json_integer(out, "start_ns", result.place.start_ns);
    json_integer(out, "dur_ns", result.dur_ns);
    json_close(out, '}');
}
