#include "analysis/heap/heap_places.h"

#include "analysis/numbering.h"
#include "base/numbers.h"

struct heap_places heap_places_start(struct trace *trace, const struct trace_filter *filter) {
    struct heap_places places = {.trace = trace, .frames = frames_load(trace)};
    if (trace_zone_count(trace))
        places.finder = trace_zone_finder_open(trace, filter);
    struct frame_stats stats = frame_stats_compute(trace, places.frames, filter);
    ARRAY_EACH (stat, &stats.series) {
        uint32_t process = stat->series->process;
        ARRAY_PUSH(&places.series, (struct frame_allocations){
                                       .stat = *stat,
                                       .index = stat->span.first,
                                       .next_of_process = map_get(&places.first_series, process)});
        map_put(&places.first_series, process, places.series.count);
    }
    frame_stats_free(&stats);
    return places;
}

static void end_frame(struct frame_allocations *series) {
    amount_add(&series->total, series->current);
    series->frames_with_any += series->current.blocks > 0;
    if (series->current.blocks > series->most.blocks) {
        series->most = series->current;
        series->most_number = series->index + 1;
    }
    series->current = (struct amount){0};
    series->index++;
}

static void add_to_frame(struct frame_allocations *series, int64_t time_ns, struct amount amount) {
    for (; series->index < series->stat.span.end; end_frame(series)) {
        struct frame frame = frame_at(series->stat.series, series->index);
        if (time_ns >= frame.start_ns + frame.dur_ns)
            continue;
        if (time_ns >= frame.start_ns)
            amount_add(&series->current, amount);
        break;
    }
}

static void add_to_zone(struct heap_places *places, uint32_t site, struct amount amount) {
    const char *name = site ? trace_site(places->trace, site)->name : NULL;
    size_t number = number_name(&places->zone_numbers, name);
    if (number == places->zones.count)
        ARRAY_PUSH(&places->zones, (struct zone_allocations){.name = name});
    amount_add(&places->zones.items[number].amount, amount);
}

void heap_places_add(struct heap_places *places, const struct trace_heap_event *event,
                     struct amount amount) {
    if (places->finder)
        add_to_zone(places, trace_zone_finder_site(places->finder, event->thread, event->time_ns),
                    amount);
    for (size_t next = map_get(&places->first_series, event->process); next;
         next = places->series.items[next - 1].next_of_process)
        add_to_frame(&places->series.items[next - 1], event->time_ns, amount);
}

static int compare_zones(const void *first, const void *second) {
    const struct zone_allocations *a = first, *b = second;
    int by_count = COMPARE(b->amount.blocks, a->amount.blocks);
    return by_count ? by_count : compare_names(a->name, b->name);
}

void heap_places_finish(struct heap_places *places) {
    ARRAY_EACH (series, &places->series)
        end_frame(series);
    ARRAY_SORT(&places->zones, compare_zones);
}

void heap_places_free(struct heap_places *places) {
    if (places->finder)
        trace_zone_finder_close(places->finder);
    if (places->frames)
        frames_free(places->frames);
    ARRAY_FREE(&places->zones);
    ARRAY_FREE(&places->series);
    map_free(&places->zone_numbers);
    map_free(&places->first_series);
}
