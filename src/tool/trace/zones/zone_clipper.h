// Reads zones with their `self_ns` cut down to the part within a range.
//
// A zone's children may lie in blocks that are not read. But the run in which an edge of the range
// falls tells how much self time each open zone had until then.
#pragma once

#include "trace/zones/zone_reader.h"

// Zero-initialised but for `reader.trace` and `range` it is ready. It must be given, in order, each
// selected block that does not lie wholly inside the range.
struct zone_clipper {
    struct zone_reader reader;
    const struct trace_filter *range;
    ARRAY(struct clipped_track) tracks; // by thread
    ARRAY(struct trace_zone) left_open;
    ARRAY(struct open_zone) open_before; // the decoder's, ahead of a batch that may be taken back
    bool is_near_edge;
};

// As zone_reader_read().
size_t zone_clipper_read(struct zone_clipper *clipper);
// Fills `left_open` with the trace's. Call it after the last block.
void zone_clipper_take_left_open(struct zone_clipper *clipper);
void zone_clipper_free(struct zone_clipper *clipper);
