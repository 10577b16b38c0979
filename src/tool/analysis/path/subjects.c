#include "analysis/path/subjects.h"

#include "analysis/frames/frames.h"
#include "analysis/path/lifetimes.h"
#include "analysis/selection.h"
#include "trace/fiber_runs.h"
#include "trace/site_names.h"

enum { DRAWN = 4096, MOST_TYPICAL = 51 };

struct search {
    struct trace *trace;
    const struct subject_query *query;
    struct subjects found; // `typical` is a fair draw from all
    uint64_t random;
};

static int compare_slowness(const void *first, const void *second) {
    const struct subject *a = first, *b = second;
    return a->dur_ns != b->dur_ns ? COMPARE(b->dur_ns, a->dur_ns)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static int64_t distance_ns(const struct subject *subject, int64_t time_ns) {
    return max_i64(
        0, max_i64(subject->start_ns - time_ns, time_ns - subject->start_ns - subject->dur_ns + 1));
}

static void keep_slowest(struct subject_list *list, size_t count) {
    ARRAY_SORT(list, compare_slowness);
    list->count = min_u64(list->count, count);
}

static void draw(struct search *search, const struct subject *subject) {
    search->random = search->random * UINT64_C(6364136223846793005) + 1;
    uint64_t place = (search->random >> 16) % search->found.count;
    if (search->found.typical.count < DRAWN)
        ARRAY_PUSH(&search->found.typical, *subject);
    else if (place < DRAWN)
        search->found.typical.items[place] = *subject;
}

static void consider(struct search *search, struct subject subject) {
    const struct subject_query *query = search->query;
    struct subject_list *chosen = &search->found.chosen;
    subject.dur_ns = capped_duration(subject.dur_ns);
    search->found.count++;
    if (query_is_of_tail(query)) {
        draw(search, &subject);
        if (subject.dur_ns > query->above_ns)
            ARRAY_PUSH(chosen, subject);
        if (query->slowest && chosen->count / 2 > max_u64(query->slowest, DRAWN))
            keep_slowest(chosen, query->slowest);
        return;
    }
    if (!chosen->count)
        ARRAY_PUSH(chosen, subject);
    int order = query->has_time ? COMPARE(distance_ns(&subject, query->at_ns),
                                          distance_ns(chosen->items, query->at_ns))
                                : 0;
    if ((order ? order : compare_slowness(&subject, chosen->items)) < 0)
        chosen->items[0] = subject;
}

static bool has_name(const struct search *search, uint32_t site) {
    return site_has_name(trace_site(search->trace, site), search->query->name);
}

static void consider_summary(void *context, const struct trace_site_summary *summary) {
    struct search *search = context;
    if (!summary->count || !has_name(search, summary->site))
        return;
    consider(search, (struct subject){summary->longest_start_ns, summary->max_ns,
                                      .thread = summary->thread});
    search->found.count += summary->count - 1;
}

static void consider_zones(struct search *search, struct trace_zones *zones) {
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        if (has_name(search, zone->site) && zone_starts_in(zone, &search->query->filter))
            consider(search,
                     (struct subject){zone->start_ns, zone->dur_ns, .thread = zone->thread});
    trace_zones_close(zones);
}

static void find_calls(struct search *search) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_CALLS, &search->query->filter);
    for (const struct trace_call *call; (call = trace_rows_next(rows));)
        if (has_name(search, call->site))
            consider(search, (struct subject){call->time_ns, call->dur_ns, .thread = call->thread});
    trace_rows_close(rows);
}

// A probed function or a library call is as good as a zone.
static void find_zones(struct search *search) {
    const struct subject_query *query = search->query;
    struct trace_filter moment = query->filter;
    moment.from_ns = query->at_ns;
    moment.to_ns = query->at_ns + 1;
    if (query->has_time)
        consider_zones(search, trace_zones_open_overlapping(search->trace, &moment));
    if (!query->has_time && !query_is_of_tail(query))
        trace_summarize_starting_zones(search->trace, &query->filter, consider_summary, search);
    else if (!search->found.count)
        consider_zones(search, trace_zones_open(search->trace, &query->filter));
    if (!search->found.count)
        find_calls(search);
}

static void find_frames(struct search *search) {
    const struct trace_filter *filter = &search->query->filter;
    struct frames *frames = frames_load(search->trace);
    ARRAY_EACH (series, &frames->series) {
        if (strcmp(series->name, search->query->name) != 0)
            continue;
        struct frame_span span = frames_starting_in(series, filter);
        for (size_t i = span.first; i < span.end; i++) {
            struct frame frame = frame_at(series, i);
            if (trace_filter_has_thread(filter, frame.thread))
                consider(search,
                         (struct subject){frame.start_ns, frame.dur_ns, .thread = frame.thread});
        }
    }
    frames_free(frames);
}

static void find_spans(struct search *search) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_SPANS, &search->query->filter);
    for (const struct trace_span *span; (span = trace_rows_next(rows));)
        if (has_name(search, span->site))
            consider(search, (struct subject){span->time_ns, span->dur_ns,
                                              .thread = span->end_thread ? span->end_thread
                                                                         : span->thread});
    trace_rows_close(rows);
}

static void find_flows(struct search *search) {
    const struct trace_filter *filter = &search->query->filter;
    struct flows flows = search->found.flows = flows_load(search->trace);
    for (size_t first = 0, end = 0; first < flows.count; first = end) {
        const struct flow_step *step = &flows.items[first];
        while (end < flows.count && flows.items[end].flow == step->flow)
            end++;
        const struct flow_step *last = &flows.items[end - 1];
        if (strcmp(step->name, search->query->name) == 0 && step->time_ns >= filter->from_ns &&
            step->time_ns < filter->to_ns && trace_filter_has_thread(filter, step->thread))
            consider(search, (struct subject){step->time_ns, last->time_ns - step->time_ns,
                                              last->thread, step, end - first});
    }
}

// It ends with the first process, or else with the last of the threads that were asked for.
static void find_command(struct search *search) {
    const struct trace *trace = search->trace;
    const struct trace_filter *filter = &search->query->filter;
    struct lifetimes lifetimes = lifetimes_index(trace);
    uint32_t first = trace_last_id(trace, TRACE_PROCESSES) ? 1 : 0;
    uint32_t last = lifetimes.processes[lifetimes_last_image(&lifetimes, first)].last_thread;
    int64_t start_ns = trace_process(trace, first)->start_ns;
    if (filter->threads) {
        last = 0;
        for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++)
            if (filter->threads[id] && !trace_thread(trace, id)->is_fiber &&
                (!last || trace_thread(trace, id)->end_ns > trace_thread(trace, last)->end_ns))
                last = id;
        start_ns = trace_thread(trace, last)->start_ns;
    }
    int64_t end_ns = min_i64(trace_thread(trace, last)->end_ns, filter->to_ns);
    while (end_ns < trace_thread(trace, last)->start_ns && lifetimes_before_exec(&lifetimes, last))
        last = lifetimes_before_exec(&lifetimes, last);
    start_ns = max_i64(max_i64(start_ns, filter->from_ns), 0);
    if (last && start_ns < end_ns)
        consider(search, (struct subject){start_ns, end_ns - start_ns, .thread = last});
    lifetimes_free(&lifetimes);
}

static int compare_runs(const void *first, const void *second) {
    const struct trace_fiber_run *a = first, *b = second;
    return a->fiber != b->fiber ? COMPARE(a->fiber, b->fiber) : COMPARE(a->time_ns, b->time_ns);
}

static void find_threads(struct trace *trace, struct subject_list *list) {
    struct fiber_runs runs = {0};
    ARRAY_EACH (subject, list) {
        subject->thread = trace_thread_behind(trace, subject->thread);
        if (!trace_thread(trace, subject->thread)->is_fiber)
            continue;
        if (!runs.count) {
            runs = fiber_runs_in_order_of_time(trace);
            ARRAY_SORT(&runs, compare_runs);
        }
        struct trace_fiber_run end = {subject->start_ns + subject->dur_ns,
                                      .fiber = subject->thread};
        size_t next = PARTITION_POINT(i, 0, runs.count, compare_runs(&runs.items[i], &end) < 0);
        if (next && runs.items[next - 1].fiber == subject->thread)
            subject->thread = runs.items[next - 1].thread;
    }
    ARRAY_FREE(&runs);
}

static void keep_middle(struct subject_list *list) {
    ARRAY_SORT(list, compare_slowness);
    size_t count = min_u64(min_u64(list->count, list->count / 5 + 1), MOST_TYPICAL);
    size_t slower = (list->count - count + 1) / 2;
    ARRAY_REMOVE_FIRST(list, slower);
    list->count = count;
}

struct subjects subjects_find(struct trace *trace, const struct subject_query *query) {
    static void (*const finders[])(struct search * search) = {find_command, find_zones, find_frames,
                                                              find_spans, find_flows};
    struct search search = {.trace = trace, .query = query};
    finders[query->kind](&search);
    keep_slowest(&search.found.chosen, query->slowest ? query->slowest : SIZE_MAX);
    keep_middle(&search.found.typical);
    find_threads(trace, &search.found.chosen);
    find_threads(trace, &search.found.typical);
    return search.found;
}

struct subjects subjects_of_one(struct trace *trace, uint32_t track, int64_t start_ns,
                                int64_t dur_ns) {
    struct subjects subjects = {.count = 1};
    ARRAY_PUSH(&subjects.chosen, (struct subject){start_ns, dur_ns, .thread = track});
    find_threads(trace, &subjects.chosen);
    return subjects;
}

void subjects_free(struct subjects *subjects) {
    ARRAY_FREE(&subjects->chosen);
    ARRAY_FREE(&subjects->typical);
    ARRAY_FREE(&subjects->flows);
}
