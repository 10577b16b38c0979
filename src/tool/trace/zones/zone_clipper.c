#include "trace/zones/zone_clipper.h"

enum { FROM, TO, EDGES };

// A track at one edge of the range.
struct crossing {
    bool is_known;
    ARRAY(int64_t) self_ns; // by depth, of the zones that were open
};

struct clipped_track {
    struct crossing at[EDGES];
};

static int64_t edge_ns(const struct zone_clipper *clipper, int edge) {
    return edge == FROM ? clipper->range->from_ns : clipper->range->to_ns;
}

static struct clipped_track *track_of(struct zone_clipper *clipper, uint32_t thread) {
    ARRAY_EXTEND(&clipper->tracks, (size_t)thread + 1);
    return &clipper->tracks.items[thread];
}

static int64_t within(int64_t value_ns, int64_t most_ns) {
    return max_i64(0, min_i64(value_ns, most_ns));
}

// A file may hold any numbers.
static int64_t less(int64_t whole_ns, int64_t part_ns) {
    return whole_ns - within(part_ns, whole_ns);
}

// No zone of the run has ended since `time_ns` but `ended`, which may be NULL.
static void cross(struct crossing *crossing, const struct zone_decoder *decoder,
                  const struct trace_zone *ended, int64_t time_ns) {
    size_t depth = decoder->open.count;
    crossing->is_known = true;
    ARRAY_EXTEND(&crossing->self_ns, depth + 1);
    int64_t until_ns = time_ns, late_child_ns = 0;
    if (ended) {
        crossing->self_ns.items[depth] =
            less(max_i64(ended->self_ns, 0), ended->start_ns + ended->dur_ns - time_ns);
        until_ns = min_i64(until_ns, ended->start_ns);
        late_child_ns = ended->dur_ns;
    }
    for (; depth--; late_child_ns = 0) {
        const struct open_zone *zone = &decoder->open.items[depth];
        crossing->self_ns.items[depth] = less(max_i64(until_ns - zone->start_ns, 0),
                                              less(max_i64(zone->child_ns, 0), late_child_ns));
        until_ns = min_i64(until_ns, zone->start_ns);
    }
}

static int64_t self_until(const struct crossing *crossing, const struct trace_zone *zone,
                          int64_t time_ns) {
    if (time_ns <= zone->start_ns)
        return 0;
    if (time_ns >= zone->start_ns + zone->dur_ns || zone->depth >= crossing->self_ns.count)
        return within(zone->self_ns, zone->dur_ns);
    return crossing->self_ns.items[zone->depth];
}

static inline bool lies_inside(const struct trace_filter *range, const struct trace_zone *zone) {
    return zone->start_ns >= range->from_ns && zone->start_ns + zone->dur_ns <= range->to_ns;
}

static void clip(struct zone_clipper *clipper, struct trace_zone *zone) {
    const struct trace_filter *range = clipper->range;
    const struct crossing *at = track_of(clipper, zone->thread)->at;
    zone->self_ns = within(self_until(&at[TO], zone, range->to_ns) -
                               self_until(&at[FROM], zone, range->from_ns),
                           range_part_ns(range, zone->start_ns, zone->dur_ns));
}

static bool may_cross(struct zone_clipper *clipper, int edge) {
    const struct block_header *header = &clipper->reader.block->header;
    return header->first_ns < edge_ns(clipper, edge) && edge_ns(clipper, edge) <= header->last_ns &&
           !track_of(clipper, clipper->reader.decoder.track)->at[edge].is_known;
}

// Zones are read singly near an edge, so that the decoder stops right behind it. A batch that turns
// out to have passed it is taken back.
static size_t read_toward(struct zone_clipper *clipper, int64_t time_ns) {
    struct zone_decoder *decoder = &clipper->reader.decoder;
    if (!clipper->is_near_edge) {
        struct zone_decoder before = *decoder;
        clipper->open_before.count = 0;
        ARRAY_EACH (zone, &decoder->open)
            ARRAY_PUSH(&clipper->open_before, *zone);
        size_t count = zone_reader_read(&clipper->reader);
        if (decoder->time_ns < time_ns)
            return count;
        before.open = decoder->open;
        before.open.count = 0;
        ARRAY_EACH (zone, &clipper->open_before)
            ARRAY_PUSH(&before.open, *zone);
        *decoder = before;
    }
    size_t count = zone_reader_read_up_to(&clipper->reader, 1);
    clipper->is_near_edge = count && decoder->time_ns < time_ns;
    return count;
}

size_t zone_clipper_read(struct zone_clipper *clipper) {
    struct zone_reader *reader = &clipper->reader;
    const struct zone_decoder *decoder = &reader->decoder;
    const bool is_due[EDGES] = {may_cross(clipper, FROM), may_cross(clipper, TO)};
    size_t count = is_due[FROM] || is_due[TO]
                       ? read_toward(clipper, edge_ns(clipper, is_due[FROM] ? FROM : TO))
                       : zone_reader_read(reader);
    for (int edge = FROM; edge < EDGES; edge++)
        if (is_due[edge] && !decoder->failed && decoder->time_ns >= edge_ns(clipper, edge))
            cross(&track_of(clipper, decoder->track)->at[edge], decoder,
                  count ? reader->zones : NULL, edge_ns(clipper, edge));
    const struct block_header *header = &reader->block->header;
    if (header->first_ns < clipper->range->from_ns || header->last_ns > clipper->range->to_ns)
        for (struct trace_zone *zone = reader->zones; zone < reader->zones + count; zone++)
            if (!lies_inside(clipper->range, zone) &&
                range_touches(clipper->range, zone->start_ns, zone->dur_ns))
                clip(clipper, zone);
    return count;
}

// Each thread's are listed from the innermost outwards. An edge that no run has crossed comes after
// the track's last event, from where on only the innermost zone gains self time.
void zone_clipper_take_left_open(struct zone_clipper *clipper) {
    bool is_innermost = true;
    ARRAY_EACH (zone, &clipper->reader.trace->left_open) {
        for (int edge = FROM; edge < EDGES; edge++) {
            struct crossing *crossing = &track_of(clipper, zone->thread)->at[edge];
            int64_t time_ns = max_i64(edge_ns(clipper, edge), zone->start_ns);
            int64_t end_ns = zone->start_ns + zone->dur_ns;
            if (crossing->is_known)
                continue;
            ARRAY_EXTEND(&crossing->self_ns, (size_t)zone->depth + 1);
            crossing->self_ns.items[zone->depth] = less(
                max_i64(zone->self_ns, 0), is_innermost && time_ns < end_ns ? end_ns - time_ns : 0);
        }
        ARRAY_PUSH(&clipper->left_open, *zone);
        clip(clipper, ARRAY_LAST(&clipper->left_open));
        is_innermost = !zone->depth;
    }
}

void zone_clipper_free(struct zone_clipper *clipper) {
    ARRAY_EACH (track, &clipper->tracks)
        for (int edge = FROM; edge < EDGES; edge++)
            ARRAY_FREE(&track->at[edge].self_ns);
    ARRAY_FREE(&clipper->tracks);
    ARRAY_FREE(&clipper->left_open);
    ARRAY_FREE(&clipper->open_before);
    zone_reader_free(&clipper->reader);
}
