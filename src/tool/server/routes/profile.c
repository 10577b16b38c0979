#include "server/routes/profile.h"

#include "analysis/cpu/cpu_profile.h"
#include "analysis/diff/counterparts.h"
#include "analysis/heap/heap_profile.h"
#include "analysis/waits/wait_profile.h"
#include "analysis/zones/zone_tree.h"
#include "base/memory.h"

enum { MOST_ZONE_NAMES = 20000 }; // far more than a flame graph has pixels

enum profile { CPU, WAITS, ZONES, HEAP_PEAK, HEAP_BYTES, HEAP_COUNT };

static struct call_tree take(struct call_tree *tree) {
    struct call_tree taken = *tree;
    *tree = (struct call_tree){0};
    return taken;
}

static struct call_tree cpu_tree(struct trace *trace, const struct trace_filter *filter) {
    struct cpu_profile profile = cpu_profile_compute(trace, filter);
    struct call_tree tree = take(&profile.calls);
    cpu_profile_free(&profile);
    return tree;
}

static struct call_tree wait_tree(struct trace *trace, const struct trace_filter *filter) {
    struct wait_profile profile = wait_profile_compute(trace, filter);
    struct call_tree tree = take(&profile.calls);
    wait_profile_free(&profile);
    return tree;
}

// The base may number its pools differently, or lack that one.
static uint32_t pool_in(struct trace *trace, struct request *request) {
    uint32_t chosen = request_pool(request);
    if (!chosen || trace == request->trace)
        return chosen ? chosen : heap_usual_pool(trace);
    return heap_pool_named(trace, trace_pool(request->trace, chosen)->name);
}

static struct call_tree heap_tree(struct trace *trace, const struct trace_filter *filter,
                                  uint32_t pool, enum profile kind) {
    struct heap_profile profile = heap_profile_compute(trace, filter, pool);
    struct call_tree tree = heap_profile_tree(
        trace, &profile, kind == HEAP_PEAK ? HEAP_AT_PEAK : HEAP_TOTAL, kind == HEAP_COUNT);
    heap_profile_free(&profile);
    return tree;
}

static struct call_tree tree_of(struct request *request, struct trace *trace,
                                const struct trace_filter *filter) {
    static const char *const names[] = {[CPU] = "cpu",
                                        [WAITS] = "waits",
                                        [ZONES] = "zones",
                                        [HEAP_PEAK] = "peak",
                                        [HEAP_BYTES] = "bytes",
                                        [HEAP_COUNT] = "allocations",
                                        NULL};
    enum profile kind = request_choice(request, "profile", names);
    if (request_failed(request))
        return (struct call_tree){0};
    switch (kind) {
    case CPU:
        return cpu_tree(trace, filter);
    case WAITS:
        return wait_tree(trace, filter);
    case ZONES:
        return zone_tree_compute(trace, filter, MOST_ZONE_NAMES);
    case HEAP_PEAK:
    case HEAP_BYTES:
    case HEAP_COUNT:
        break;
    }
    return heap_tree(trace, filter, pool_in(trace, request), kind);
}

const struct call_tree *profile_of(struct request *request) {
    struct kept_profile *kept = &request->reader->profile;
    char *question = string_format("%s\n%s\n%s\n%s\n%s", request_text(request, "profile"),
                                   request_text(request, "pool"), request_text(request, "from"),
                                   request_text(request, "to"), request_text(request, "threads"));
    if (!kept->question || strcmp(kept->question, question) != 0) {
        kept_profile_free(kept);
        struct trace_filter filter = request_filter(request);
        kept->tree = tree_of(request, request->trace, &filter);
        call_tree_point_at_calls(&kept->tree);
        if (!request_failed(request) && !trace_is_interrupted(request->trace))
            kept->question = string_copy(question);
    }
    free(question);
    return &kept->tree;
}

struct call_tree profile_of_base(struct request *request, struct trace **base) {
    const char *path = request->options->base_path;
    struct error error = {"there is nothing to compare with: start weft view with --base FILE"};
    if (!path || !(*base = trace_open(path, &error))) {
        request_fail(request, HTTP_NOT_FOUND, "%s", error.message);
        return (struct call_tree){0};
    }
    job_watch(&request->job, *base);
    struct trace_filter filter = request_filter(request);
    bool *threads = filter.threads ? counterparts_of(request->trace, filter.threads, *base) : NULL;
    filter.threads = threads;
    struct call_tree tree = tree_of(request, *base, &filter);
    free(threads);
    return tree;
}

void profile_put_function(struct request *request, const struct function *function) {
    struct json *out = &request->out;
    json_name(out, "name", function->name);
    json_text(out, "module", trace_module(request->trace, function->module)->path);
    json_put(out, "file", value_unless_empty(function->file));
    json_put(out, "line", value_unless_zero(function->line));
}
