// The figures behind a box of a thread's flame chart, with the names that SQL gives those of
// events.
#include "server/routes.h"

#include "server/timeline/stack_layers.h"

void route_box(struct request *request) {
    static const char *const choices[] = {
        [BOX_HEAVIEST] = "longest", [BOX_FIRST] = "first", [BOX_LAST] = "last", NULL};
    struct box_question question = {
        .thread = (uint32_t)request_integer(request, "thread", 1, UINT32_MAX, 1),
        .depth = (uint32_t)request_integer(request, "depth", 0, UINT32_MAX, 0),
        .from_ns = request_time(request, "from", 0),
        .to_ns = request_time(request, "to", REQUEST_TIME_LIMIT),
        .choice = request_choice(request, "takes", choices)};
    if (request_failed(request))
        return;
    struct layer_cache *cache = &request->reader->layers.cache;
    struct box_facts facts = stack_layer_find(cache, &question);
    struct json *out = &request->out;
    json_open(out, "events", '[');
    if (facts.path) {
        const struct path_function *function =
            &cache->paths.functions.items[cache->paths.all.items[facts.path].function];
        json_open(out, NULL, '{');
        json_integer(out, "thread", question.thread);
        json_integer(out, "at", facts.start_ns);
        json_integer(out, "dur_ns", facts.end_ns - facts.start_ns);
        json_name(out, "name", function->name);
        json_text(out, "module", trace_module(request->trace, function->module)->path);
        json_put(out, "file", value_unless_empty(facts.file));
        json_put(out, "line", value_unless_zero(facts.line));
        json_integer(out, "running_ns", facts.running_ns);
        json_integer(out, "preempted_ns", facts.preempted_ns);
        json_integer(out, "blocked_ns", facts.blocked_ns);
        json_integer(out, "self_ns", facts.self_ns);
        json_count(out, "samples", facts.samples);
        json_integer(out, "stack", facts.stack);
        json_put(out, "is_of_wait", value_boolean(facts.is_of_wait));
        json_close(out, '}');
    }
    json_close(out, ']');
}
