#include "trace/cut/cutter.h"

#include "trace/zone_writer.h"

enum { ZONES_BETWEEN_FLUSHES = 4 << 20 }; // which bounds what many threads buffer together

// Site 0 would end a zone, so one whose definition was lost needs another.
static uint32_t site_of(struct cutter *cutter, const struct trace_zone *zone) {
    struct trace_join *join = cutter->join;
    if (zone->site)
        return cut_id(cutter, TRACE_SITES, zone->site);
    if (!join->nameless_site) {
        join->nameless_site = ++join->last_new_ids[TRACE_SITES];
        trace_writer_add(cutter->writer, TRACE_SITES,
                         &(struct trace_site){.id = join->nameless_site});
    }
    return join->nameless_site;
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

// Ends the zones of the previous part that this one does not have.
static void stop_resuming(struct track *track) {
    for (; track->carried.count > track->resumed; track->carried.count--)
        zone_track_abandon(track->zones, track->time_ns);
    track->carried.count = track->resumed = 0;
}

// A zone that is held open has its texts in the next part too.
static void end_zone(struct cutter *cutter, struct track *track, const struct trace_zone *zone) {
    int64_t end_ns = zone->start_ns + zone->dur_ns;
    struct zone_event end = {advance(cutter, track, end_ns), 0};
    if (cutter->goes_on && !zone->ended && end_ns >= cutter->end_ns) {
        ARRAY_PUSH(&track->carried, site_of(cutter, zone));
        return;
    }
    annotate(cutter, track->zones, zone);
    bool reaches_beyond = end_ns > cutter->end_ns;
    if (reaches_beyond || !zone->ended)
        zone_track_abandon(track->zones, end.time_ns);
    else
        zone_track_append(track->zones, &end, 1);
    cutter->join->counts.shortened_zones +=
        reaches_beyond || zone->start_ns < cutter->range.from_ns;
}

static bool resumes(struct cutter *cutter, struct track *track, const struct trace_zone *zone) {
    size_t left = track->carried.count - track->resumed;
    if (!left || !cut_is_carried(cutter, zone->start_ns) ||
        track->carried.items[left - 1] != site_of(cutter, zone))
        return false;
    track->resumed++;
    return true;
}

static void copy_edge(void *context, const struct trace_zone *zone, bool is_end) {
    struct cutter *cutter = context;
    struct trace_join *join = cutter->join;
    uint32_t thread = cut_id(cutter, TRACE_THREADS, zone->thread);
    ARRAY_EXTEND(&join->tracks, (size_t)thread + 1);
    struct track *track = &join->tracks.items[thread];
    if (!track->zones)
        track->zones = zone_track_open(cutter->writer, thread);
    if (track->is_resuming && !is_end && resumes(cutter, track, zone))
        return;
    if (track->is_resuming)
        stop_resuming(track);
    track->is_resuming = false;
    if (is_end) {
        end_zone(cutter, track, zone);
        return;
    }
    struct zone_event begin = {advance(cutter, track, zone->start_ns), site_of(cutter, zone)};
    zone_track_append(track->zones, &begin, 1);
    if (++join->counts.zones % ZONES_BETWEEN_FLUSHES == 0)
        zone_tracks_flush(cutter->writer);
}

void cut_zones(struct cutter *cutter) {
    trace_walk_zone_edges(cutter->trace, &cutter->range, copy_edge, cutter);
    ARRAY_EACH (track, &cutter->join->tracks) {
        if (track->is_resuming)
            stop_resuming(track);
        track->is_resuming = track->carried.count;
        if (track->zones && !cutter->goes_on) {
            zone_track_close(track->zones, cutter->join->counts.dur_ns);
            ARRAY_FREE(&track->carried);
            *track = (struct track){0};
        }
    }
}
