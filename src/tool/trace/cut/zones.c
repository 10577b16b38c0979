#include "trace/cut/cutter.h"

#include "base/memory.h"
#include "trace/zone_writer.h"

enum { ZONES_BETWEEN_FLUSHES = 4 << 20 }; // which bounds what many threads buffer together

struct track {
    struct zone_track *zones;
    int64_t time_ns;
};

struct copying {
    struct cutter *cutter;
    struct track *tracks; // by old thread
    uint32_t nameless_site;
};

// Site 0 would end a zone, so one whose definition was lost needs another.
static uint32_t site_of(struct copying *copying, const struct trace_zone *zone) {
    struct cutter *cutter = copying->cutter;
    if (zone->site)
        return cut_id(cutter, TRACE_SITES, zone->site);
    if (!copying->nameless_site) {
        copying->nameless_site = ++cutter->last_new_ids[TRACE_SITES];
        trace_writer_add(cutter->writer, TRACE_SITES,
                         &(struct trace_site){.id = copying->nameless_site});
    }
    return copying->nameless_site;
}

// A malformed file may go back in time, which a track must not.
static int64_t advance(const struct cutter *cutter, struct track *track, int64_t time_ns) {
    return track->time_ns = max_i64(track->time_ns, cut_time(cutter, time_ns));
}

static void annotate(struct cutter *cutter, struct zone_track *track,
                     const struct trace_zone *zone) {
    if (zone->text)
        zone_track_add_text(track, zone->text);
    if (zone->has_value)
        zone_track_set_value(track, zone->value);
    if (zone->color)
        zone_track_set_color(track, zone->color);
    if (zone->stack)
        zone_track_set_stack(track, cut_id(cutter, TRACE_STACKS, zone->stack));
}

static void end_zone(struct cutter *cutter, struct track *track, const struct trace_zone *zone) {
    annotate(cutter, track->zones, zone);
    int64_t end_ns = zone->start_ns + zone->dur_ns;
    bool goes_on = end_ns > cutter->end_ns;
    struct zone_event end = {advance(cutter, track, end_ns), 0};
    if (goes_on || !zone->ended)
        zone_track_abandon(track->zones, end.time_ns);
    else
        zone_track_append(track->zones, &end, 1);
    cutter->counts.shortened_zones += goes_on || zone->start_ns < cutter->range.from_ns;
}

static void copy_edge(void *context, const struct trace_zone *zone, bool is_end) {
    struct copying *copying = context;
    struct cutter *cutter = copying->cutter;
    struct track *track = &copying->tracks[zone->thread];
    if (!track->zones)
        track->zones = zone_track_open(cutter->writer, cut_id(cutter, TRACE_THREADS, zone->thread));
    if (is_end) {
        end_zone(cutter, track, zone);
        return;
    }
    struct zone_event begin = {advance(cutter, track, zone->start_ns), site_of(copying, zone)};
    zone_track_append(track->zones, &begin, 1);
    if (++cutter->counts.zones % ZONES_BETWEEN_FLUSHES == 0)
        zone_tracks_flush(cutter->writer);
}

void cut_zones(struct cutter *cutter) {
    size_t count = (size_t)trace_last_id(cutter->trace, TRACE_THREADS) + 1;
    struct copying copying = {cutter, memory_zeroed(count, sizeof(struct track)), 0};
    trace_walk_zone_edges(cutter->trace, &cutter->range, copy_edge, &copying);
    for (size_t thread = 0; thread < count; thread++)
        if (copying.tracks[thread].zones)
            zone_track_close(copying.tracks[thread].zones, cutter->counts.dur_ns);
    free(copying.tracks);
}
