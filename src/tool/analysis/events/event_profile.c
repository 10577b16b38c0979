#include "analysis/events/event_profile.h"

#include "analysis/numbering.h"
#include "analysis/stack_walk.h"
#include "analysis/sums.h"
#include "base/numbers.h"
#include "trace/zones.h"

size_t counted_event_named(const struct counted_events *events, const char *name) {
    for (size_t i = 0; i < events->count; i++)
        if (strcmp(events->all[i].name, name) == 0)
            return i;
    return NO_EVENT;
}

static void add_event(const struct trace *trace, struct counted_events *events, const char *name,
                      bool has_places) {
    struct counted_event event = {.name = name, .has_places = has_places};
    const char *fact;
    for (size_t i = 0; (fact = trace_info(trace, COUNTED_TOTAL_KEY, i)); i++) {
        const char *blank = strchr(fact, ' ');
        if (!blank || strcmp(blank + 1, name) != 0)
            continue;
        if (*fact == *UNMEASURED_TOTAL)
            return;
        event.has_total = true;
        event.total = max_i64(strtoll(fact, NULL, 10), 0);
    }
    if (events->count < MOST_EVENTS && counted_event_named(events, name) == NO_EVENT)
        events->all[events->count++] = event;
}

struct counted_events counted_events_of(const struct trace *trace) {
    struct counted_events events = {0};
    const char *name = trace_sample_event(trace);
    if (name)
        add_event(trace, &events, name, true);
    for (size_t i = 0; (name = trace_info(trace, COUNTED_KEY, i)); i++)
        add_event(trace, &events, name,
                  strcmp(name, SWITCHES_EVENT) != 0 && strcmp(name, MIGRATIONS_EVENT) != 0);
    return events;
}

typedef void visitor(void *context, size_t event, const struct trace_event_count *row);

// An event that is both sampled and counted goes by its samples.
static void walk(struct trace *trace, const struct counted_events *events,
                 const struct trace_filter *filter, enum trace_table table, visitor *visit,
                 void *context) {
    const char *sampled = trace_sample_event(trace);
    if (table == TRACE_SAMPLES && !sampled)
        return;
    struct map indexes = {0};
    struct trace_rows *rows = trace_rows_open(trace, table, filter);
    for (const void *next; (next = trace_rows_next(rows));) {
        const struct trace_sample *sample = next;
        struct trace_event_count row =
            table == TRACE_SAMPLES
                ? (struct trace_event_count){sample->time_ns, sample->thread, sample->event,
                                             sample->stack, sample->event_count}
                : *(const struct trace_event_count *)next;
        if (!map_get(&indexes, row.site)) {
            const char *name = trace_site(trace, row.site)->name;
            bool is_twin = table != TRACE_SAMPLES && sampled && strcmp(name, sampled) == 0;
            map_put(&indexes, row.site,
                    1 + (is_twin ? NO_EVENT : counted_event_named(events, name)));
        }
        if (map_get(&indexes, row.site) - 1 != NO_EVENT && row.count > 0)
            visit(context, map_get(&indexes, row.site) - 1, &row);
    }
    trace_rows_close(rows);
    map_free(&indexes);
}

static void add_to_tally(void *context, size_t event, const struct trace_event_count *row) {
    struct tally *tally = context;
    add_capped(&tally->counts[event], row->count);
    tally->samples[event]++;
}

struct tally events_tally(struct trace *trace, const struct counted_events *events,
                          const struct trace_filter *filter) {
    struct tally tally = {0};
    walk(trace, events, filter, TRACE_SAMPLES, add_to_tally, &tally);
    walk(trace, events, filter, TRACE_EVENT_COUNTS, add_to_tally, &tally);
    return tally;
}

struct gathering {
    struct trace *trace;
    struct event_profile *profile;
    struct trace_zone_finder *finder; // or NULL
    struct map names, functions, zones, threads;
};

static struct tally *tally_of(struct gathering *gathering, struct tally_rows *rows,
                              struct map *numbers, const char *name, uint32_t id) {
    size_t number = number_key(numbers, map_pair_key(number_name(&gathering->names, name), id));
    ARRAY_EXTEND(rows, number + 1);
    rows->items[number].name = name;
    rows->items[number].id = id;
    return &rows->items[number].tally;
}

static void add_to_profile(void *context, size_t event, const struct trace_event_count *row) {
    struct gathering *gathering = context;
    struct event_profile *profile = gathering->profile;
    const struct trace *trace = gathering->trace;
    add_to_tally(&profile->sampled, event, row);
    add_to_tally(tally_of(gathering, &profile->threads, &gathering->threads, NULL, row->thread),
                 event, row);
    uint32_t location = trace_stack(trace, trace_shown_stack(trace, row->stack))->location;
    if (location)
        add_to_tally(tally_of(gathering, &profile->functions, &gathering->functions,
                              trace_symbols(trace, location, &(size_t){0})->function,
                              trace_location(trace, location)->module),
                     event, row);
    if (gathering->finder) {
        uint32_t site = trace_zone_finder_site(gathering->finder, row->thread, row->time_ns);
        add_to_tally(tally_of(gathering, &profile->zones, &gathering->zones,
                              site ? trace_site(trace, site)->name : NULL, 0),
                     event, row);
    }
}

static int compare_rows(const void *first, const void *second) {
    const struct tally_row *a = first, *b = second;
    for (size_t i = 0; i < MOST_EVENTS; i++)
        if (a->tally.counts[i] != b->tally.counts[i])
            return COMPARE(b->tally.counts[i], a->tally.counts[i]);
    return a->name != b->name ? compare_names(a->name, b->name) : COMPARE(a->id, b->id);
}

struct event_profile event_profile_compute(struct trace *trace, const struct trace_filter *filter) {
    static const enum trace_table tables[] = {TRACE_SAMPLES, TRACE_EVENT_COUNTS};
    struct event_profile profile = {.events = counted_events_of(trace)};
    struct gathering gathering = {.trace = trace, .profile = &profile};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        gathering.finder = trace_zone_count(trace) ? trace_zone_finder_open(trace, filter) : NULL;
        walk(trace, &profile.events, filter, tables[i], add_to_profile, &gathering);
        if (gathering.finder)
            trace_zone_finder_close(gathering.finder);
    }
    profile.all = profile.sampled;
    bool is_whole = !filter->thread && !filter->threads && filter->from_ns <= 0 &&
                    filter->to_ns >= trace_end_ns(trace);
    for (size_t i = 0; i < profile.events.count; i++) {
        profile.events.all[i].has_total &= is_whole;
        if (profile.events.all[i].has_total)
            profile.all.counts[i] = profile.events.all[i].total;
    }
    ARRAY_SORT(&profile.functions, compare_rows);
    ARRAY_SORT(&profile.zones, compare_rows);
    ARRAY_SORT(&profile.threads, compare_rows);
    map_free(&gathering.names);
    map_free(&gathering.functions);
    map_free(&gathering.zones);
    map_free(&gathering.threads);
    return profile;
}

void event_profile_free(struct event_profile *profile) {
    ARRAY_FREE(&profile->functions);
    ARRAY_FREE(&profile->zones);
    ARRAY_FREE(&profile->threads);
}
