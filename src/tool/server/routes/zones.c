// Statistics of zones by name, the histogram of one name, and a zone from one of its bars.
#include "server/routes.h"

#include "analysis/zones/median_zone.h"
#include "analysis/zones/zone_stats.h"

enum { USUAL_NAMES = 500 };

static void put_histogram(struct json *out, const struct distribution *durations) {
    json_open(out, "histogram", '[');
    for (size_t i = 0; i < distribution_bucket_count(durations); i++) {
        struct duration_count bucket = distribution_bucket(durations, i);
        json_open(out, NULL, '[');
        json_integer(out, NULL, bucket.middle_ns);
        json_count(out, NULL, bucket.count);
        json_close(out, ']');
    }
    json_close(out, ']');
}

static void put_zone(struct request *request, const char *key, const struct zone_stat *zone) {
    struct json *out = &request->out;
    struct duration_stats durations =
        distribution_stats_with_total(&zone->durations, zone->total_ns);
    const struct trace_site *site = trace_site(request->trace, zone->longest_site);
    json_open(out, key, '{');
    json_name(out, "name", zone->name);
    json_integer(out, "color", site->color);
    json_count(out, "count", durations.count);
    json_integer(out, "total_ns", durations.total_ns);
    json_integer(out, "self_ns", zone->self_ns);
    json_integer(out, "stalled_ns", zone->stalled_ns);
    json_integer(out, "mean_ns", durations.mean_ns);
    json_integer(out, "min_ns", durations.min_ns);
    json_integer(out, "median_ns", durations.median_ns);
    json_integer(out, "p90_ns", durations.p90_ns);
    json_integer(out, "p99_ns", durations.p99_ns);
    json_integer(out, "max_ns", durations.max_ns);
    json_integer(out, "max_start_ns", zone->longest_start_ns);
    json_integer(out, "max_thread", zone->longest_thread);
    json_put(out, "file", value_unless_empty(site->file));
    json_put(out, "line", value_unless_zero(site->line));
    if (key)
        put_histogram(out, &zone->durations);
    json_close(out, '}');
}

// The chosen zone is the one that `name` names, or else the first.
void route_zones(struct request *request) {
    static const char *const orders[] = {
        [ZONES_BY_SELF] = "self_ns", [ZONES_BY_TOTAL] = "total_ns", [ZONES_BY_COUNT] = "count",
        [ZONES_BY_MEAN] = "mean_ns", [ZONES_BY_MAX] = "max_ns",     NULL};
    struct trace_filter filter = request_filter(request);
    enum zone_order order = request_choice(request, "sort", orders);
    const char *name = request_text(request, "name"), *part = request_text(request, "match");
    size_t top = request_top(request, USUAL_NAMES);
    if (request_failed(request))
        return;
    struct zone_stats stats =
        zone_stats_summarize(request->trace, &filter, (struct zone_choice){order, top, part, name});
    struct json *out = &request->out;
    const struct zone_stat *chosen = NULL;
    json_open(out, "zones", '[');
    ARRAY_EACH (zone, &stats.names) {
        if (!chosen || strcmp(zone->name, name) == 0)
            chosen = zone;
        if ((size_t)(zone - stats.names.items) < top)
            put_zone(request, NULL, zone);
    }
    json_close(out, ']');
    json_count(out, "names", stats.name_count);
    json_count(out, "count", stats.count);
    json_integer(out, "self_ns", stats.self_ns);
    if (chosen)
        put_zone(request, "chosen", chosen);
    zone_stats_free(&stats);
}

static const char *site_name_like(const struct trace *trace, const char *name) {
    for (uint32_t id = trace_last_id(trace, TRACE_SITES); id; id--)
        if (strcmp(trace_site(trace, id)->name, name) == 0)
            return trace_site(trace, id)->name;
    return NULL;
}

void route_zone(struct request *request) {
    struct trace_filter filter = request_filter(request);
    const char *name = site_name_like(request->trace, request_text(request, "name"));
    int64_t dur_ns = request_integer(request, "dur", 0, REQUEST_TIME_LIMIT, 0);
    struct trace_zone zone;
    if (request_failed(request))
        return;
    if (!name || !zone_find_lasting(request->trace, &filter, name, dur_ns, &zone)) {
        request_fail(request, HTTP_NOT_FOUND, "no zone of that name lasts that long");
        return;
    }
    json_integer(&request->out, "owner", zone.thread);
    json_integer(&request->out, "depth", zone.depth);
    json_integer(&request->out, "start_ns", zone.start_ns);
    json_integer(&request->out, "dur_ns", zone.dur_ns);
}
