// Random tracks go through the writer and come back the same by every way of reading them.
#include "unit.h"

#include "base/array.h"
#include "base/histogram.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zone_writer.h"
#include "trace/zones.h"

#include <string.h>

enum { THREADS = 4, SITES = 40, DEEPEST = 12, BATCH = 50 };

#define PATH "zones.weft"

struct model_track {
    struct zone_track *track;
    int64_t time_ns;
    ARRAY(struct trace_zone) open, closed;
    ARRAY(struct zone_event) innermost; // after each event
    // Events that the track has yet to get.
    int64_t times_ns[BATCH];
    uint32_t sites[BATCH];
    size_t batched;
};

struct model {
    struct model_track tracks[THREADS + 1];
    uint64_t random;
    bool favours_short_leaves; // mostly of one site, which are taken several at once
};

static bool next_is_begin(struct model *model, size_t depth) {
    if (!depth || depth == DEEPEST)
        return !depth;
    return model->favours_short_leaves && random_below(&model->random, 30)
               ? depth % 2 == 0
               : random_below(&model->random, 2);
}

// Two rare sites share one, so that only some blocks have to be decoded for it.
static uint32_t name_of(uint32_t site) {
    return site == SITES ? SITES - 1 : site;
}

static struct trace_writer *open_writer(void) {
    struct trace_writer *writer = trace_writer_open(fopen(PATH, "wb"), PATH);
    for (uint32_t id = 1; id <= THREADS; id++)
        trace_writer_add(writer, TRACE_THREADS, &(struct trace_thread){.id = id});
    for (uint32_t id = 1; id <= SITES; id++) {
        const char name[] = {(char)('0' + name_of(id)), '\0'};
        trace_writer_add(writer, TRACE_SITES, &(struct trace_site){.id = id, .name = name});
    }
    trace_writer_add(writer, TRACE_STACKS, &(struct trace_stack){.id = 1});
    return writer;
}

static struct trace *close_and_read(struct trace_writer *writer, int64_t end_ns) {
    struct error error;
    assert_true(trace_writer_close(writer, end_ns, &error));
    struct trace *trace = trace_open(PATH, &error);
    assert_non_null(trace);
    assert_null(trace_warning(trace, 0));
    return trace;
}

static void model_end(struct model_track *track, bool ended) {
    struct trace_zone zone = track->open.items[--track->open.count];
    zone.dur_ns = track->time_ns - zone.start_ns;
    zone.self_ns += zone.dur_ns;
    zone.ended = ended;
    if (track->open.count)
        ARRAY_LAST(&track->open)->self_ns -= zone.dur_ns;
    ARRAY_EACH (outer, &track->open)
        zone.is_reentered |= name_of(outer->site) == name_of(zone.site);
    ARRAY_PUSH(&track->closed, zone);
}

static void append_batch(struct model_track *track) {
    if (track->batched)
        zone_track_append_nested(track->track, track->times_ns, track->sites, track->batched,
                                 DEEPEST);
    track->batched = 0;
}

static void annotate(struct model_track *track, uint64_t *random) {
    struct trace_zone *zone = ARRAY_LAST(&track->open);
    uint64_t choice = random_below(random, 60);
    if (choice <= 3)
        append_batch(track);
    if (choice == 0 && !zone->text) {
        assert_true(zone_track_add_text(track->track, zone->text = "some \"text\""));
    } else if (choice == 1) {
        zone->has_value = true;
        assert_true(zone_track_set_value(track->track, zone->value = (int64_t)random_next(random)));
    } else if (choice == 2) {
        assert_true(
            zone_track_set_color(track->track, zone->color = random_below(random, 1 << 24)));
    } else if (choice == 3) {
        assert_true(zone_track_set_stack(track->track, zone->stack = 1));
    }
}

static void emit(struct model *model, uint32_t thread) {
    struct model_track *track = &model->tracks[thread];
    uint64_t *random = &model->random;
    uint64_t usual_ns = model->favours_short_leaves ? 130 : 200;
    track->time_ns += (int64_t)random_below(random, random_below(random, 500) ? usual_ns : 50000);
    struct zone_event event = {track->time_ns, 0};
    if (next_is_begin(model, track->open.count))
        event.site = model->favours_short_leaves && random_below(random, 8)
                         ? 2
                         : 1 + random_below(random, 1 + random_below(random, SITES));
    if (track->batched == BATCH)
        append_batch(track);
    track->times_ns[track->batched] = event.time_ns;
    track->sites[track->batched++] = event.site;
    if (event.site)
        ARRAY_PUSH(&track->open, (struct trace_zone){.start_ns = track->time_ns,
                                                     .thread = thread,
                                                     .site = event.site,
                                                     .depth = (uint32_t)track->open.count});
    else
        model_end(track, true);
    if (track->open.count)
        annotate(track, random);
    event.site = track->open.count ? ARRAY_LAST(&track->open)->site : 0;
    ARRAY_PUSH(&track->innermost, event);
}

// Bursts of all sizes, so that there are shared blocks, own blocks and levels of tiles.
static struct trace *write_random_trace(struct model *model) {
    struct trace_writer *writer = open_writer();
    for (uint32_t thread = 1; thread <= THREADS; thread++)
        model->tracks[thread].track = zone_track_open(writer, thread);
    for (int burst = 0; burst < 100; burst++) {
        uint32_t thread = burst % 2 ? 1 : 1 + random_below(&model->random, THREADS);
        model->favours_short_leaves = burst % 3 == 0;
        uint64_t most = burst == 50 ? 300000 : random_below(&model->random, 2) ? 50 : 12000;
        for (uint64_t left = random_below(&model->random, most); left > 0; left--)
            emit(model, thread);
        append_batch(&model->tracks[thread]);
        if (random_below(&model->random, 4))
            zone_track_flush(model->tracks[thread].track);
    }
    int64_t end_ns = 0;
    for (struct model_track *track = model->tracks + 1; track <= model->tracks + THREADS; track++) {
        zone_track_close(track->track, track->time_ns += 7);
        while (track->open.count)
            model_end(track, false);
        end_ns = max_i64(end_ns, track->time_ns);
    }
    return close_and_read(writer, end_ns);
}

static bool starts_in(const struct trace_zone *zone, const struct trace_filter *filter) {
    return zone->start_ns >= filter->from_ns && zone->start_ns < filter->to_ns &&
           trace_filter_has_thread(filter, zone->thread);
}

static bool overlaps(const struct trace_zone *zone, const struct trace_filter *filter) {
    return zone->start_ns + zone->dur_ns >= filter->from_ns && zone->start_ns < filter->to_ns &&
           trace_filter_has_thread(filter, zone->thread);
}

static bool never_ends(const struct trace_zone *zone, const struct trace_filter *filter) {
    return starts_in(zone, filter) && !zone->ended;
}

static void assert_same_zone(const struct trace_zone *got, const struct trace_zone *wanted) {
    assert_int_equal(got->start_ns, wanted->start_ns);
    assert_int_equal(got->dur_ns, wanted->dur_ns);
    assert_int_equal(got->self_ns, wanted->self_ns);
    assert_int_equal(got->site, wanted->site);
    assert_int_equal(got->depth, wanted->depth);
    assert_int_equal(got->ended, wanted->ended);
    assert_int_equal(got->stack, wanted->stack);
    assert_int_equal(got->color, wanted->color);
    assert_int_equal(got->has_value, wanted->has_value);
    assert_int_equal(got->value, wanted->value);
    assert_string_equal(got->text ? got->text : "none", wanted->text ? wanted->text : "none");
}

static void check_stream(const struct model *model, struct trace_zones *zones,
                         const struct trace_filter *filter,
                         bool (*selects)(const struct trace_zone *, const struct trace_filter *)) {
    size_t next[THREADS + 1] = {0}, count = 0, expected = 0;
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones)); count++) {
        const struct model_track *track = &model->tracks[zone->thread];
        size_t *index = &next[zone->thread];
        while (*index < track->closed.count && !selects(&track->closed.items[*index], filter))
            ++*index;
        assert_true(*index < track->closed.count);
        assert_same_zone(zone, &track->closed.items[(*index)++]);
    }
    for (uint32_t thread = 1; thread <= THREADS; thread++)
        ARRAY_EACH (zone, &model->tracks[thread].closed)
            expected += selects(zone, filter);
    assert_int_equal(count, expected);
    trace_zones_close(zones);
}

struct totals {
    struct {
        int64_t count, total_ns, covered_ns, self_ns, max_ns, inverse_min_ns, bucket_sum;
    } sites[SITES + 1];
    struct {
        int64_t count, busy_ns, longest_ns;
    } depths[THREADS + 1][DEEPEST];
};

struct visits {
    struct totals totals;
    size_t count;
};

static void add_summary(void *context, const struct trace_site_summary *summary) {
    struct visits *visits = context;
    __auto_type site = &visits->totals.sites[summary->site];
    visits->count++;
    site->count += (int64_t)summary->count;
    site->total_ns += summary->total_ns;
    site->covered_ns += summary->covered_ns;
    site->self_ns += summary->self_ns;
    site->max_ns = max_i64(site->max_ns, summary->max_ns);
    site->inverse_min_ns = max_i64(site->inverse_min_ns, INT64_MAX - summary->min_ns);
    for (size_t i = 0; i < summary->bucket_count; i++)
        site->bucket_sum += (int64_t)summary->buckets[i].bucket * summary->buckets[i].count;
}

static void add_cell(void *context, const struct trace_cell *cell) {
    struct visits *visits = context;
    __auto_type depth = &visits->totals.depths[cell->thread][cell->depth];
    assert_true(cell->busy_ns <= cell->width_ns);
    visits->count++;
    depth->count += (int64_t)cell->count;
    depth->busy_ns += cell->busy_ns;
    depth->longest_ns = max_i64(depth->longest_ns, cell->longest_ns);
}

static struct visits model_totals(const struct model *model, const struct trace_filter *filter) {
    struct visits visits = {0};
    for (uint32_t thread = 1; thread <= THREADS; thread++) {
        ARRAY_EACH (zone, &model->tracks[thread].closed) {
            if (!zone_touches(zone, filter))
                continue;
            __auto_type site = &visits.totals.sites[zone->site];
            __auto_type depth = &visits.totals.depths[thread][zone->depth];
            visits.count++, site->count++, depth->count++;
            site->total_ns += zone->dur_ns;
            if (!zone->is_reentered)
                site->covered_ns += range_part_ns(filter, zone->start_ns, zone->dur_ns);
            site->max_ns = max_i64(site->max_ns, zone->dur_ns);
            site->inverse_min_ns = max_i64(site->inverse_min_ns, INT64_MAX - zone->dur_ns);
            site->bucket_sum += histogram_bucket((uint64_t)zone->dur_ns);
            depth->busy_ns += zone->dur_ns;
            depth->longest_ns = max_i64(depth->longest_ns, zone->dur_ns);
        }
        const struct model_track *track = &model->tracks[thread];
        ARRAY_EACH (event, &track->innermost) {
            int64_t end_ns =
                event < ARRAY_LAST(&track->innermost) ? event[1].time_ns : track->time_ns;
            if (event->site && trace_filter_has_thread(filter, thread))
                visits.totals.sites[event->site].self_ns +=
                    range_part_ns(filter, event->time_ns, end_ns - event->time_ns);
        }
    }
    return visits;
}

static void check_finder(const struct model *model, struct trace *trace,
                         const struct trace_filter *filter) {
    uint64_t random = model->random;
    struct trace_zone_finder *finder = trace_zone_finder_open(trace, filter);
    for (size_t i = 0; i < 400000;
         i += 1 + random_below(&random, random_below(&random, 999) ? 3 : 9999))
        for (uint32_t thread = 1; thread <= THREADS; thread++) {
            if (i + 1 >= model->tracks[thread].innermost.count)
                continue;
            const struct zone_event *event = &model->tracks[thread].innermost.items[i];
            struct trace_zone at = {.start_ns = i % 2 ? event->time_ns : event[1].time_ns - 1,
                                    .thread = thread};
            if (event->time_ns < event[1].time_ns && starts_in(&at, filter))
                assert_int_equal(trace_zone_finder_site(finder, thread, at.start_ns), event->site);
        }
    trace_zone_finder_close(finder);
}

static void check_summaries(const struct model *model, struct trace *trace,
                            const struct trace_filter *filter) {
    struct visits wanted = model_totals(model, filter), got = {0};
    trace_summarize_zones(trace, filter, add_summary, &got);
    assert_memory_equal(got.totals.sites, wanted.totals.sites, sizeof got.totals.sites);
}

// Sums in which each zone is weighted by a hash of its path.
struct path_sums {
    uint64_t count, self_ns, summaries;
};

static uint64_t path_hash(uint64_t parent, uint32_t site) {
    return (parent + site) * UINT64_C(0x9e3779b97f4a7c15) >> 8;
}

static void add_paths(void *context, const struct trace_path_summary *paths, size_t count) {
    struct path_sums *sums = context;
    uint64_t *hashes = memory_zeroed(count + 1, sizeof *hashes);
    for (size_t i = 0; i < count; i++) {
        hashes[i + 1] = path_hash(hashes[paths[i].parent], paths[i].site);
        sums->count += hashes[i + 1] * paths[i].count;
        sums->self_ns += hashes[i + 1] * (uint64_t)paths[i].self_ns;
    }
    sums->summaries += count > 0;
    free(hashes);
}

static void add_zone_paths(void *context, const struct trace_zone *zones, size_t count,
                           const uint32_t *around) {
    struct path_sums *sums = context;
    uint64_t hashes[DEEPEST + 1] = {0};
    for (size_t depth = 0; depth < zones[count - 1].depth; depth++)
        hashes[depth + 1] = path_hash(hashes[depth], around[depth]);
    for (const struct trace_zone *zone = zones + count; zone-- > zones;) {
        uint64_t hash = hashes[zone->depth + 1] = path_hash(hashes[zone->depth], zone->site);
        sums->count += hash;
        sums->self_ns += hash * (uint64_t)zone->self_ns;
    }
}

static void check_filter(const struct model *model, struct trace *trace,
                         const struct trace_filter *filter) {
    check_stream(model, trace_zones_open(trace, filter), filter, starts_in);
    check_stream(model, trace_zones_open_overlapping(trace, filter), filter, overlaps);
    check_stream(model, trace_zones_open_unended(trace, filter), filter, never_ends);
    check_finder(model, trace, filter);
    check_summaries(model, trace, filter);
}

static void check_outlines(const struct model *model, struct trace *trace) {
    struct visits wanted = model_totals(model, &TRACE_EVERYTHING), got;
    const int64_t resolutions[] = {0, 1 << 14, 1 << 18, INT64_C(1) << 40};
    for (size_t i = 0; i < COUNT_OF(resolutions); i++) {
        got = (struct visits){0};
        trace_outline_zones(trace, &TRACE_EVERYTHING, resolutions[i], add_cell, &got);
        assert_memory_equal(got.totals.depths, wanted.totals.depths, sizeof got.totals.depths);
    }
    assert_in_range(got.count, 1, wanted.count / 8);
}

static void random_tracks_round_trip(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(3); seed++) {
        struct model model = {.random = seed};
        struct trace *trace = write_random_trace(&model);
        check_filter(&model, trace, &TRACE_EVERYTHING);
        for (uint32_t thread = 0; thread <= 2; thread++) {
            struct trace_filter part = {.thread = thread};
            part.from_ns = (int64_t)random_below(&model.random, (uint64_t)trace_end_ns(trace) / 4);
            part.to_ns = part.from_ns * 4;
            check_filter(&model, trace, &part);
        }
        for (size_t i = 0; i < 20; i++) {
            const struct model_track *track = &model.tracks[1];
            size_t first = random_below(&model.random, track->innermost.count - 100);
            check_summaries(
                &model, trace,
                &(struct trace_filter){.from_ns = track->innermost.items[first].time_ns,
                                       .to_ns = track->innermost.items[first + i].time_ns + 1});
        }
        check_outlines(&model, trace);
        trace_close(trace);
        for (uint32_t thread = 1; thread <= THREADS; thread++) {
            ARRAY_FREE(&model.tracks[thread].open);
            ARRAY_FREE(&model.tracks[thread].closed);
            ARRAY_FREE(&model.tracks[thread].innermost);
        }
    }
}

static void busy_track_is_read_through_its_summaries(void **state) {
    (void)state;
    struct trace_writer *writer = open_writer();
    struct zone_track *track = zone_track_open(writer, 1);
    for (int64_t i = 0; i < 1 << 20; i++)
        zone_track_append(track, (struct zone_event[]){{i * 100, 1}, {i * 100 + i % 50, 0}}, 2);
    zone_track_close(track, 0);
    struct trace *trace = close_and_read(writer, 100 << 20);
    struct visits summaries = {0}, cells = {0};
    trace_summarize_zones(trace, &TRACE_EVERYTHING, add_summary, &summaries);
    assert_int_equal(summaries.totals.sites[1].count, 1 << 20);
    assert_int_equal(summaries.count, 16);
    trace_outline_zones(trace, &TRACE_EVERYTHING, 1 << 20, add_cell, &cells);
    assert_int_equal(cells.totals.depths[1][0].count, 1 << 20);
    assert_int_equal(cells.count, 100);
    trace_close(trace);
}

// The first half has few paths, and the second too many for a summary.
static void summaries_by_path_equal_the_zones(void **state) {
    (void)state;
    enum { EVENTS = 1 << 20 };
    struct trace_writer *writer = open_writer();
    struct zone_track *track = zone_track_open(writer, 1);
    struct path_sums wanted = {0}, got = {0};
    uint64_t random = 1, hashes[DEEPEST + 1] = {0};
    int64_t time_ns = 0;
    for (size_t i = 0, depth = 0; i < EVENTS || depth; i++) {
        bool begins = i < EVENTS && (!depth || (depth < 7 && random_below(&random, 2)));
        uint32_t site = begins ? 1 + random_below(&random, i < EVENTS / 2 ? 2 : SITES) : 0;
        int64_t step_ns = (int64_t)random_below(&random, 200);
        wanted.self_ns += hashes[depth] * (uint64_t)step_ns;
        zone_track_append(track, &(struct zone_event){time_ns += step_ns, site}, 1);
        depth += begins ? 1 : -1;
        if (begins)
            wanted.count += hashes[depth] = path_hash(hashes[depth - 1], site);
    }
    zone_track_close(track, time_ns);
    struct trace *trace = close_and_read(writer, time_ns);
    trace_walk_zone_paths(trace, &TRACE_EVERYTHING, add_zone_paths, add_paths, &got);
    assert_int_equal(got.count, wanted.count);
    assert_int_equal(got.self_ns, wanted.self_ns);
    assert_in_range(got.summaries, 3, 4);
    trace_close(trace);
}

static void what_does_not_nest_is_counted(void **state) {
    (void)state;
    struct trace_writer *writer = open_writer();
    struct zone_track *track = zone_track_open(writer, 1);
    assert_false(zone_track_set_value(track, 1));
    for (int i = 0; i < TRACE_MAX_ZONE_DEPTH + 5; i++)
        zone_track_append(track, &(struct zone_event){10, 1}, 1);
    for (int i = 0; i < TRACE_MAX_ZONE_DEPTH + 8; i++)
        zone_track_append(track, &(struct zone_event){20, 0}, 1);
    struct zone_track_counts counts = zone_track_take_counts(track);
    assert_int_equal(counts.zones, TRACE_MAX_ZONE_DEPTH);
    assert_int_equal(counts.too_deep, 5);
    assert_int_equal(counts.unmatched_ends, 3);
    zone_track_close(track, 30);
    struct trace *trace = close_and_read(writer, 30);
    struct visits visits = {0};
    trace_summarize_zones(trace, &TRACE_EVERYTHING, add_summary, &visits);
    assert_int_equal(visits.totals.sites[1].total_ns, TRACE_MAX_ZONE_DEPTH * 10);
    trace_close(trace);
}

static void bucket_middles_are_within_one_percent(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t value = random_next(&random) >> (1 + random_below(&random, 63));
        uint32_t bucket = histogram_bucket(value);
        assert_in_range(bucket, 0, HISTOGRAM_BUCKETS - 1);
        assert_in_range(histogram_bucket_middle(bucket), value - value / 100, value + value / 100);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_tracks_round_trip),
        cmocka_unit_test(busy_track_is_read_through_its_summaries),
        cmocka_unit_test(summaries_by_path_equal_the_zones),
        cmocka_unit_test(what_does_not_nest_is_counted),
        cmocka_unit_test(bucket_middles_are_within_one_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
