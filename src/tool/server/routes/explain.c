// Why a frame, a zone or a call took longer than the median one of its name.
#include "server/routes.h"

#include "analysis/calls/median_call.h"
#include "analysis/frames/explanation.h"
#include "analysis/zones/median_zone.h"

enum { USUAL_OF_A_KIND = 12 };

// The stretch in question and the median one. `peers` stays 0 if there is no such stretch.
struct pair {
    struct stretch stretches[2];
    uint64_t peers;
};

static struct pair pair_of_frame(struct request *request, uint32_t process, uint32_t site,
                                 int64_t start_ns) {
    const struct frames *frames = layer_cache_frames(&request->reader->layers.cache);
    const char *name = site <= trace_last_id(request->trace, TRACE_SITES)
                           ? trace_site(request->trace, site)->name
                           : NULL;
    ARRAY_EACH (series, &frames->series) {
        struct frame_span at =
            frames_starting_in(series, &(struct trace_filter){start_ns, start_ns + 1, 0, NULL});
        if (series->name != name || series->process != process || at.first == at.end)
            continue;
        struct frame_stat all =
            frames_measure(series, frames_starting_in(series, &TRACE_EVERYTHING));
        return (struct pair){{{.span = frame_at(series, at.end - 1), .is_frame = true},
                              {.span = frames_median(&all), .is_frame = true}},
                             all.durations.count};
    }
    return (struct pair){0};
}

static struct stretch stretch_of(const struct trace *trace, uint32_t site, uint32_t thread,
                                 int64_t start_ns, int64_t dur_ns) {
    return (struct stretch){.span = {.name = trace_site(trace, site)->name,
                                     .process = trace_thread(trace, thread)->process,
                                     .thread = thread,
                                     .start_ns = start_ns,
                                     .dur_ns = dur_ns}};
}

static struct pair pair_of_zone(struct trace *trace, uint32_t thread, uint32_t depth,
                                int64_t start_ns) {
    struct pair pair = {0};
    struct trace_zone zone = {0}, median;
    struct trace_zones *zones =
        trace_zones_open(trace, &(struct trace_filter){start_ns, start_ns + 1, thread, NULL});
    for (const struct trace_zone *next; (next = trace_zones_next(zones));)
        if (next->depth == depth)
            zone = *next;
    trace_zones_close(zones);
    if (zone.site && (pair.peers = median_zone_find(trace, &zone, &median))) {
        pair.stretches[0] = stretch_of(trace, zone.site, zone.thread, zone.start_ns, zone.dur_ns);
        pair.stretches[1] =
            stretch_of(trace, median.site, median.thread, median.start_ns, median.dur_ns);
    }
    return pair;
}

static struct pair pair_of_call(struct trace *trace, uint32_t thread, uint32_t depth,
                                int64_t start_ns) {
    struct pair pair = {0};
    struct trace_call call = {0}, median;
    struct trace_rows *rows = trace_rows_open(
        trace, TRACE_CALLS, &(struct trace_filter){start_ns, start_ns + 1, thread, NULL});
    for (const struct trace_call *next; (next = trace_rows_next(rows));)
        if (next->depth == depth && next->time_ns == start_ns)
            call = *next;
    trace_rows_close(rows);
    if (call.site && (pair.peers = median_call_find(trace, &call, &median))) {
        pair.stretches[0] = stretch_of(trace, call.site, call.thread, call.time_ns, call.dur_ns);
        pair.stretches[1] =
            stretch_of(trace, median.site, median.thread, median.time_ns, median.dur_ns);
    }
    return pair;
}

static void put_stretch(struct json *out, const char *key, const struct frame *span) {
    json_open(out, key, '{');
    json_integer(out, "thread", span->thread);
    json_integer(out, "start_ns", span->start_ns);
    json_integer(out, "dur_ns", span->dur_ns);
    json_count(out, "number", span->number);
    json_close(out, '}');
}

static void put_event(struct json *out, enum factor_kind kind, const struct instance *event) {
    static const char *const layers[FACTOR_KINDS] = {[FACTOR_ZONE] = "zones",
                                                     [FACTOR_OTHER_ZONE] = "zones",
                                                     [FACTOR_WAIT] = "waits",
                                                     [FACTOR_LOCK] = "locks",
                                                     [FACTOR_CALL] = "calls"};
    json_open(out, "event", '{');
    json_text(out, "layer", layers[kind]);
    json_integer(out, "owner", event->thread);
    json_integer(out, "depth", event->depth);
    json_integer(out, "start_ns", event->start_ns);
    json_integer(out, "dur_ns", event->dur_ns);
    json_close(out, '}');
}

// The place in the code is the function's, or for a lock where its holder took it.
static void put_evidence(struct request *request, const struct difference *difference) {
    struct json *out = &request->out;
    const struct evidence *evidence = &difference->evidence;
    const struct holding *holding = &difference->holding;
    const char *file = holding->file ? holding->file : evidence->file;
    if (evidence->event.thread)
        put_event(out, difference->kind, &evidence->event);
    json_put(out, "waker", value_unless_zero(evidence->event.waker));
    json_put(out, "file", value_unless_empty(file ? file : ""));
    json_put(out, "line", value_unless_zero(holding->file ? holding->line : evidence->line));
    if (difference->kind == FACTOR_FUNCTION)
        json_text(out, "module", trace_module(request->trace, evidence->module)->path);
}

static void put_differences(struct request *request, const struct differences *differences,
                            size_t top) {
    struct json *out = &request->out;
    size_t shown[FACTOR_KINDS] = {0};
    json_open(out, "differences", '[');
    ARRAY_EACH (difference, differences) {
        if (shown[difference->kind]++ >= top)
            continue;
        json_open(out, NULL, '{');
        json_text(out, "kind", factor_kind_name(difference->kind));
        json_name(out, "name", difference->name);
        json_integer(out, "amount", difference->own.weight);
        json_integer(out, "median_amount", difference->median.weight);
        json_count(out, "count", difference->own.count);
        json_count(out, "median_count", difference->median.count);
        json_put(out, "holder", value_unless_zero(difference->holding.thread));
        json_name(out, "held_in", difference->holding.function);
        put_evidence(request, difference);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void route_explain(struct request *request) {
    enum { ZONE, FRAME, CALL };
    static const char *const nouns[] = {"zone", "frame", "call"};
    size_t layer =
        request_choice(request, "layer", (const char *[]){"zones", "frames", "calls", NULL});
    uint32_t owner = (uint32_t)request_integer(request, "owner", 1, UINT32_MAX, 1);
    uint32_t depth = (uint32_t)request_integer(request, "depth", 0, UINT32_MAX, 0);
    int64_t start_ns = request_time(request, "start", 0);
    size_t top = request_top(request, USUAL_OF_A_KIND);
    if (request_failed(request))
        return;
    struct pair pair = layer == FRAME  ? pair_of_frame(request, owner, depth, start_ns)
                       : layer == CALL ? pair_of_call(request->trace, owner, depth, start_ns)
                                       : pair_of_zone(request->trace, owner, depth, start_ns);
    if (!pair.peers) {
        request_fail(request, HTTP_NOT_FOUND, "no such %s starts then", nouns[layer]);
        return;
    }
    json_count(&request->out, "peers", pair.peers);
    put_stretch(&request->out, "own", &pair.stretches[0].span);
    put_stretch(&request->out, "median", &pair.stretches[1].span);
    if (pair.peers > 1)
        stretches_measure(request->trace, &TRACE_EVERYTHING, pair.stretches, 2);
    struct differences differences = stretches_compare(&pair.stretches[0], &pair.stretches[1]);
    put_differences(request, &differences, top);
    ARRAY_FREE(&differences);
    stretches_free(pair.stretches, 2);
}
