#include "convert/import/lanes.h"

#include "base/numbers.h"
#include "trace/zone_writer.h"
#include "trace/zones.h"

enum {
    MOST_LANES = 4096,
    BUFFERED_BYTES = 32 << 20, // of all extra lanes together
    SPANS_BETWEEN_CHECKS = 1 << 14,
};

struct open_span {
    int64_t end_ns;
    bool is_unended;
};

struct lane {
    struct zone_track *track;
    ARRAY(struct open_span) open;
    int64_t time_ns;       // of its last event
    int64_t busy_until_ns; // the end of its outermost zone
    uint64_t family;       // of that zone
};

static struct lane *add_lane(struct lanes *lanes, const struct item *span) {
    struct importer *importer = lanes->importer;
    struct trace_thread thread = importer->threads.items[span->thread - 1];
    if (lanes->all.count) {
        char *name = string_format("%s (%zu)", thread.name, lanes->all.count + 1);
        thread.id = (uint32_t)importer->threads.count + ++lanes->extra_threads;
        thread.name = name;
        trace_writer_add(importer->writer, TRACE_THREADS, &thread);
        free(name);
    }
    ARRAY_PUSH(&lanes->all, (struct lane){.track = zone_track_open(importer->writer, thread.id)});
    return ARRAY_LAST(&lanes->all);
}

static void append(struct lane *lane, int64_t time_ns, uint32_t site) {
    lane->time_ns = max_i64(lane->time_ns, time_ns);
    zone_track_append(lane->track, &(struct zone_event){lane->time_ns, site}, 1);
}

static void end_innermost(struct lane *lane) {
    struct open_span span = lane->open.items[--lane->open.count];
    if (!span.is_unended || !zone_track_abandon(lane->track, span.end_ns))
        append(lane, span.end_ns, 0);
    lane->time_ns = max_i64(lane->time_ns, span.end_ns);
}

// Whether the innermost zone is over when the span starts. An empty span at its very end is still
// inside it if the file said so. `slack_ns` forgives the rounding of times.
static bool is_over(const struct lane *lane, const struct item *span, int64_t slack_ns) {
    int64_t end_ns = ARRAY_LAST(&lane->open)->end_ns;
    if (end_ns == span->time_ns && end_ns == span->end_ns)
        return lane->open.count > span->depth;
    return end_ns <= span->time_ns + slack_ns && end_ns < span->end_ns;
}

static bool make_way(struct lane *lane, const struct item *span, int64_t slack_ns) {
    while (lane->open.count && is_over(lane, span, slack_ns))
        end_innermost(lane);
    return !lane->open.count || (lane->family == span->family &&
                                 span->end_ns <= ARRAY_LAST(&lane->open)->end_ns + slack_ns);
}

static struct lane *find_lane(struct lanes *lanes, const struct item *span, int64_t slack_ns) {
    // An asynchronous span goes inside its parent, even if an earlier lane is free.
    if (span->family && span->depth)
        ARRAY_EACH (lane, &lanes->all)
            if (lane->family == span->family && make_way(lane, span, slack_ns) && lane->open.count)
                return lane;
    ARRAY_EACH (lane, &lanes->all)
        if ((lane->family == span->family || lane->busy_until_ns <= span->time_ns + slack_ns) &&
            make_way(lane, span, slack_ns))
            return lane;
    return lanes->all.count < MOST_LANES ? add_lane(lanes, span) : NULL;
}

static void bound_memory(struct lanes *lanes) {
    size_t buffered = 0;
    ARRAY_EACH (lane, &lanes->all)
        if ((buffered += zone_track_buffered_bytes(lane->track)) > BUFFERED_BYTES)
            zone_track_flush(lane->track);
}

void lanes_add(struct lanes *lanes, struct item span, const char *text) {
    struct importer *importer = lanes->importer;
    struct lane *lane = find_lane(lanes, &span, importer->has_rounded_times);
    if (!lane || lane->open.count == TRACE_MAX_ZONE_DEPTH) {
        importer->faults[lane ? FAULT_TOO_DEEP : FAULT_TOO_CROWDED]++;
        return;
    }
    importer->faults[FAULT_OVERLAP] += !span.family && lane != lanes->all.items;
    if (lane->open.count) {
        span.end_ns = min_i64(span.end_ns, ARRAY_LAST(&lane->open)->end_ns);
    } else {
        lane->family = span.family;
        lane->busy_until_ns = span.end_ns;
    }
    ARRAY_PUSH(&lane->open, (struct open_span){span.end_ns, span.flags & ITEM_UNENDED});
    append(lane, span.time_ns, span.subject);
    if (*text)
        zone_track_add_text(lane->track, text);
    if (span.flags & ITEM_HAS_VALUE)
        zone_track_set_value(lane->track, span.integer);
    if (++lanes->spans % SPANS_BETWEEN_CHECKS == 0)
        bound_memory(lanes);
}

void lanes_finish(struct lanes *lanes) {
    ARRAY_EACH (lane, &lanes->all) {
        while (lane->open.count)
            end_innermost(lane);
        struct zone_track_counts counts = zone_track_take_counts(lane->track);
        lanes->importer->result.zones += counts.zones;
        lanes->importer->faults[FAULT_CUT_TEXT] += counts.cut_texts;
        zone_track_close(lane->track, lane->time_ns);
        ARRAY_FREE(&lane->open);
    }
    ARRAY_FREE(&lanes->all);
}
