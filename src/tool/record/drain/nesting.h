// Keeps a thread's zones nested, whatever was dropped and however the program pairs its marks.
// Events happen at the stream's time.
#pragma once

#include "record/drain/stream.h"
#include "trace/zones.h"

#define NESTING_DROPPED UINT32_MAX // in place of the site of a zone whose begin was dropped
#define NESTING_MAX_DEPTH TRACE_MAX_ZONE_DEPTH

// True if the thread may end what began before its stream did, which is then no loss.
bool nesting_may_predate(const struct stream *stream);
void nesting_begin(struct stream *stream, uint32_t wire_id, uint32_t site);
// `wire_id` is the site of the scope that ends, or 0 for the innermost marked zone.
void nesting_end(struct stream *stream, uint32_t wire_id);
// For zones whose ends may have been dropped.
void nesting_abandon_all(struct stream *stream);
// The track, if its innermost zone is the thread's. Otherwise it counts the annotation as lost.
struct zone_track *nesting_track_to_annotate(struct stream *stream);
// Applies what was dropped. Ends whose ticks were not kept happen at `resumed_ns`.
void nesting_bridge_gap(struct stream *stream, union wire_gap gap, const uint64_t *end_ticks,
                        uint32_t timed_ends, int64_t resumed_ns);
