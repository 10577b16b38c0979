// Reading zones: one by one, or through the summaries that spare decoding them.
//
// A track is a stack of zones over time. It is a thread or a fiber, and has a row among the
// threads.
#pragma once

#include "trace/range.h"

// Deeper zones are counted as lost.
enum { TRACE_MAX_ZONE_DEPTH = 1 << 16 };

struct trace_zone {
    int64_t start_ns, dur_ns;
    int64_t self_ns; // dur_ns less that of its children
    uint32_t thread;
    uint32_t site;
    uint32_t depth; // 0 is outermost
    uint32_t color; // set while the zone ran; 0 leaves the site's
    uint32_t stack; // at its beginning; 0 unless it was asked for
    bool ended;     // false if it was still open when its thread, or the trace, ended
    bool has_value;
    bool is_reentered; // inside another of the same name. Set only where that is said.
    int64_t value;
    const char *text; // NULL if it has none
};

static inline bool zone_starts_in(const struct trace_zone *zone,
                                  const struct trace_filter *filter) {
    return zone->start_ns >= filter->from_ns && zone->start_ns < filter->to_ns &&
           trace_filter_has_thread(filter, zone->thread);
}

static inline bool zone_touches(const struct trace_zone *zone, const struct trace_filter *filter) {
    return range_touches(filter, zone->start_ns, zone->dur_ns) &&
           trace_filter_has_thread(filter, zone->thread);
}

// Streams the zones that start in the filter's range. A thread's zones come in the order in which
// they ended, so children precede their parent; threads interleave freely.
struct trace_zones;
struct trace_zones *trace_zones_open(struct trace *trace, const struct trace_filter *filter);
// The same for zones that overlap the range: start_ns < to_ns and start_ns + dur_ns >= from_ns.
struct trace_zones *trace_zones_open_overlapping(struct trace *trace,
                                                 const struct trace_filter *filter);
// Only zones that never ended. Reads just the blocks that have some.
struct trace_zones *trace_zones_open_unended(struct trace *trace,
                                             const struct trace_filter *filter);
// Spares the decoding of blocks: `is_wanted` is asked about the time that a block's zones cover,
// and their thread, which is 0 if there are several. Call it before the first zone is read.
typedef bool trace_block_test(void *context, uint32_t thread, int64_t from_ns, int64_t to_ns);
void trace_zones_skip_unless(struct trace_zones *zones, trace_block_test *is_wanted, void *context);
// Likewise spares the blocks in which no zone has a text that `is_wanted` accepts.
typedef bool trace_text_test(void *context, const char *text);
void trace_zones_skip_unless_text(struct trace_zones *zones, trace_text_test *is_wanted,
                                  void *context);
// Has `is_reentered` set, which takes time. Call it before the first zone is read.
void trace_zones_mark_reentries(struct trace_zones *zones);
// Valid until the next call; NULL at the end.
const struct trace_zone *trace_zones_next(struct trace_zones *zones);
void trace_zones_close(struct trace_zones *zones);

// Tells in which zone an event happened, for the filter's threads and range.
struct trace_zone_finder;
struct trace_zone_finder *trace_zone_finder_open(struct trace *trace,
                                                 const struct trace_filter *filter);
// The site of the innermost zone at that time, of the thread's fiber or else its own, or 0. It is
// quick as long as times do not decrease.
uint32_t trace_zone_finder_site(struct trace_zone_finder *finder, uint32_t thread, int64_t time_ns);
void trace_zone_finder_close(struct trace_zone_finder *finder);

// Visits the zones that touch the filter's range, and some others, in batches. Their `self_ns` is
// the part within the range.
// `around` has, by depth, the sites of the zones that are open after the batch's last one. So going
// backwards, each zone's parent is the latest one level up, or else among those.
typedef void trace_path_visitor(void *context, const struct trace_zone *zones, size_t count,
                                const uint32_t *around);
// The zones of one site within the same zones.
struct trace_path_summary {
    uint32_t parent; // its place in the list from 1, which is an earlier one; or 0
    uint32_t site;
    uint64_t count;
    int64_t self_ns;
};
// Stands for the zones of a block that lies wholly inside the range.
typedef void trace_path_summary_visitor(void *context, const struct trace_path_summary *paths,
                                        size_t count);
void trace_walk_zone_paths(struct trace *trace, const struct trace_filter *filter,
                           trace_path_visitor *visit, trace_path_summary_visitor *visit_summary,
                           void *context);

// Visits the beginning and the end of each zone that overlaps the filter's range, in order on each
// thread. A beginning has only `start_ns`, `thread`, `site` and `depth`.
typedef void trace_edge_visitor(void *context, const struct trace_zone *zone, bool is_end);
void trace_walk_zone_edges(struct trace *trace, const struct trace_filter *filter,
                           trace_edge_visitor *visit, void *context);

// Reads on several threads. `read` is called once for each of `count` parts, at the same time, with
// a view that has the definitions and a share of the zones that the filter may select. A view
// serves the streams and trace_walk_zone_paths(), with that filter.
typedef void trace_part_reader(void *context, size_t part, struct trace *view);
void trace_read_zone_parts(struct trace *trace, const struct trace_filter *filter, size_t count,
                           trace_part_reader *read, void *context);
// As many as are worth their threads.
size_t trace_zone_part_count(const struct trace *trace, const struct trace_filter *filter);

// The zones in the whole trace, without reading them.
uint64_t trace_zone_count(const struct trace *trace);

struct trace_bucket {
    uint32_t bucket; // of base/histogram.h
    uint32_t count;
};

// Some zones of one site on one thread. All figures are exact.
struct trace_site_summary {
    uint32_t thread, site;
    uint64_t count;
    int64_t total_ns, min_ns, max_ns; // of whole durations
    // These two have only what lies within the range. The first is the time in which they were
    // open, less that of reentered ones.
    int64_t covered_ns, self_ns;
    int64_t longest_start_ns;
    const struct trace_bucket *buckets; // of the durations, ascending
    size_t bucket_count;
};

// Covers each zone that touches the filter's range exactly once: with a stored summary where a
// block lies wholly inside the range, and else with a summary of that zone alone.
typedef void trace_summary_visitor(void *context, const struct trace_site_summary *summary);
void trace_summarize_zones(struct trace *trace, const struct trace_filter *filter,
                           trace_summary_visitor *visit, void *context);
// The same for zones that start in the range. `covered_ns` and `self_ns` mean nothing here.
void trace_summarize_starting_zones(struct trace *trace, const struct trace_filter *filter,
                                    trace_summary_visitor *visit, void *context);

// Part of what a track did at one depth during a slice of time. Cells of the same place add up.
struct trace_cell {
    uint32_t thread, depth;
    int64_t start_ns, width_ns;
    uint64_t count;  // zones that start in the cell
    int64_t busy_ns; // time of the cell that zones cover
    int64_t longest_ns;
    uint32_t longest_site; // of the longest zone that touches the cell
};

// Covers the zones that overlap the filter's range at a given detail, for drawing: with cells of
// the pyramid no wider than `resolution_ns`, and where there are none with one cell per zone, as
// wide as that zone. Cells just outside the range may come too.
void trace_outline_zones(struct trace *trace, const struct trace_filter *filter,
                         int64_t resolution_ns,
                         void (*visit)(void *context, const struct trace_cell *cell),
                         void *context);
