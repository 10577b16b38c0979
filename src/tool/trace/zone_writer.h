// Writing zones. A track buffers its events and writes a block when it has enough.
//
// Different tracks may be written from different threads at once, each track by one at a time.
// Close every track before its writer.
#pragma once

#include "base/map.h"
#include "trace/writer.h"

#include <stddef.h>

struct zone_track;

// The beginning of a zone of `site`, or with site 0 the end of the innermost one.
struct zone_event {
    int64_t time_ns; // never less than that of the track's previous event
    uint32_t site;
};

struct zone_track *zone_track_open(struct trace_writer *writer, uint32_t thread);
// Leaves out ends with no zone to end and zones that nest too deep, and counts them.
void zone_track_append(struct zone_track *track, const struct zone_event *events, size_t count);
// Faster, for one or more events that are known to nest, with at most `deepest` zones open.
void zone_track_append_nested(struct zone_track *track, const int64_t *times_ns,
                              const uint32_t *sites, size_t count, size_t deepest);

// These annotate the innermost open zone; false if there is none. Texts add up, a line each.
bool zone_track_add_text(struct zone_track *track, const char *text);
bool zone_track_set_value(struct zone_track *track, int64_t value);
bool zone_track_set_color(struct zone_track *track, uint32_t color);
bool zone_track_set_stack(struct zone_track *track, uint32_t stack);
bool zone_track_rename(struct zone_track *track, uint32_t site);
// Ends the innermost zone as one that never ended. False if there is none.
bool zone_track_abandon(struct zone_track *track, int64_t time_ns);
// 0 if no zone is open.
uint32_t zone_track_innermost_site(const struct zone_track *track);

struct zone_track_counts {
    uint64_t zones, unmatched_ends, too_deep, cut_texts;
};
// What happened since the previous call.
struct zone_track_counts zone_track_take_counts(struct zone_track *track);
size_t zone_track_buffered_bytes(const struct zone_track *track);

// Hands the buffered events to the writer, where trace_writer_flush() reaches them.
void zone_track_flush(struct zone_track *track);
// Ends the open zones at `end_ns` as never ended, flushes, and frees the track.
void zone_track_close(struct zone_track *track, int64_t end_ns);

// These are for all open tracks of the writer, none of which may be in use meanwhile.
void zone_tracks_flush(struct trace_writer *writer);
// Ends the open zones of flushed tracks in another writer, as never ended. Here they stay open.
void zone_tracks_copy_open(struct trace_writer *writer, struct trace_writer *to, int64_t end_ns);
void zone_tracks_list_open_sites(struct trace_writer *writer, struct map *sites);
