#include "analysis/search.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

struct search {
    struct trace *trace;
    const struct span_layout *spans;
    const char *text;
    bool *sites; // that match, by id
    struct search_place from;
    int direction;          // 1 or -1
    uint64_t behind, ahead; // of `from`, which itself counts as behind
    bool has_bound, has_match;
    int64_t bound_ns; // the start of a match ahead, so the nearest is no further
    struct search_result result;
};

static int compare_places(struct search_place a, struct search_place b) {
    if (a.start_ns != b.start_ns)
        return COMPARE(a.start_ns, b.start_ns);
    if (a.owner != b.owner)
        return COMPARE(a.owner, b.owner);
    return a.kind != b.kind ? COMPARE(a.kind, b.kind) : COMPARE(a.depth, b.depth);
}

static bool is_ahead(const struct search *search, struct search_place place) {
    return compare_places(place, search->from) == search->direction;
}

static void consider(struct search *search, struct search_place place, int64_t dur_ns) {
    if (!is_ahead(search, place) ||
        (search->has_match && compare_places(search->result.place, place) != search->direction))
        return;
    search->has_match = true;
    search->result.place = place;
    search->result.dur_ns = dur_ns;
}

static void count_summary(void *context, const struct trace_site_summary *summary) {
    struct search *search = context;
    int64_t start_ns = summary->longest_start_ns;
    if (!search->sites[summary->site])
        return;
    if (COMPARE(start_ns, search->from.start_ns) != search->direction) {
        search->behind += summary->count;
        return;
    }
    search->ahead += summary->count;
    if (!search->has_bound || COMPARE(search->bound_ns, start_ns) == search->direction)
        search->bound_ns = start_ns;
    search->has_bound = true;
}

// The nearest match shares a summary with one no nearer than the bound, so its block has the bound.
static bool may_hold_nearest(void *context, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    (void)thread;
    const struct search *search = context;
    return (from_ns <= search->from.start_ns && search->from.start_ns <= to_ns) ||
           (search->has_bound && from_ns <= search->bound_ns && search->bound_ns <= to_ns);
}

static void search_zones(struct search *search, const struct trace_filter *filter) {
    struct trace_filter earlier = *filter, later = *filter;
    earlier.to_ns = min_i64(filter->to_ns, search->from.start_ns);
    later.from_ns = max_i64(filter->from_ns, search->from.start_ns + 1);
    trace_summarize_starting_zones(search->trace, &earlier, count_summary, search);
    trace_summarize_starting_zones(search->trace, &later, count_summary, search);
    struct trace_zones *zones = trace_zones_open(search->trace, filter);
    trace_zones_skip_unless(zones, may_hold_nearest, search);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        struct search_place place = {zone->start_ns, zone->thread, SEARCH_ZONE, zone->depth};
        if (!search->sites[zone->site])
            continue;
        if (zone->start_ns == search->from.start_ns)
            ++*(is_ahead(search, place) ? &search->ahead : &search->behind);
        consider(search, place, zone->dur_ns);
    }
    trace_zones_close(zones);
}

static void add_match(struct search *search, struct search_place place, int64_t dur_ns) {
    ++*(is_ahead(search, place) ? &search->ahead : &search->behind);
    consider(search, place, dur_ns);
}

static void search_calls(struct search *search, const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_CALLS, filter);
    for (const struct trace_call *call; (call = trace_rows_next(rows));)
        if (search->sites[call->site])
            add_match(search,
                      (struct search_place){call->time_ns, call->thread, SEARCH_CALL, call->depth},
                      call->dur_ns);
    trace_rows_close(rows);
}

static void search_gpu_zones(struct search *search, const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_GPU_ZONES, filter);
    for (const struct trace_gpu_zone *zone; (zone = trace_rows_next(rows));)
        if (search->sites[zone->site])
            add_match(
                search,
                (struct search_place){zone->time_ns, zone->context, SEARCH_GPU_ZONE, zone->depth},
                zone->dur_ns);
    trace_rows_close(rows);
}

static void search_spans(struct search *search, const struct trace_filter *filter) {
    const struct span_layout *layout = search->spans;
    bool *groups = memory_zeroed(layout->groups.count + 1, sizeof *groups);
    for (size_t i = 0; i < layout->groups.count; i++)
        groups[i + 1] = strcasestr(layout->groups.items[i].name, search->text);
    ARRAY_EACH (span, &layout->spans)
        if (groups[span->group] && span->time_ns >= filter->from_ns &&
            span->time_ns < filter->to_ns && trace_filter_has_thread(filter, span->thread))
            add_match(search,
                      (struct search_place){span->time_ns, span->group, SEARCH_SPAN, span->lane},
                      span->dur_ns);
    free(groups);
}

// A step inside a fiber lies on the fiber's track.
static void search_flow_steps(struct search *search, const struct trace_filter *filter) {
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_FLOW_STEPS, &of_all);
    for (const struct trace_flow_step *step; (step = trace_rows_next(rows));) {
        uint32_t track = step->fiber ? step->fiber : step->thread;
        if (search->sites[step->site] && (trace_filter_has_thread(filter, step->thread) ||
                                          trace_filter_has_thread(filter, track)))
            add_match(search, (struct search_place){step->time_ns, track, SEARCH_FLOW_STEP, 0}, 0);
    }
    trace_rows_close(rows);
}

static void search_messages(struct search *search, const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_MESSAGES, filter);
    for (const struct trace_message *message; (message = trace_rows_next(rows));)
        if (strcasestr(message->text, search->text))
            add_match(search,
                      (struct search_place){message->time_ns, message->thread, SEARCH_MESSAGE, 0},
                      0);
    trace_rows_close(rows);
}

static struct search_result search_once(struct search search, const struct trace_filter *filter) {
    uint32_t last_site = trace_last_id(search.trace, TRACE_SITES);
    search.sites = memory_zeroed((size_t)last_site + 1, sizeof *search.sites);
    bool any = false;
    for (uint32_t id = last_site; id; id--)
        any |= search.sites[id] = strcasestr(trace_site(search.trace, id)->name, search.text);
    if (any) {
        search_zones(&search, filter);
        search_calls(&search, filter);
        search_gpu_zones(&search, filter);
        search_spans(&search, filter);
        search_flow_steps(&search, filter);
    }
    search_messages(&search, filter);
    free(search.sites);
    search.result.matches = search.behind + search.ahead;
    if (search.has_match)
        search.result.rank = search.direction > 0 ? search.behind + 1 : search.ahead;
    return search.result;
}

struct search_result search_next(struct trace *trace, const struct span_layout *spans,
                                 const struct trace_filter *filter, const char *text,
                                 struct search_place from, bool backwards) {
    struct search search = {.trace = trace,
                            .spans = spans,
                            .text = text,
                            .from = from,
                            .direction = backwards ? -1 : 1};
    struct search_result result = search_once(search, filter);
    if (result.rank || !result.matches)
        return result;
    search.from.start_ns = backwards ? INT64_MAX - 1 : INT64_MIN;
    return search_once(search, filter);
}
