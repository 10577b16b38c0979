#include "record/drain/nesting.h"

#include "base/numbers.h"
#include "record/drain/function_filtering.h"

// The thread that forked leaves, in the child, zones that it began in the parent. After an attach,
// any thread may leave zones that it began before.
bool nesting_may_predate(const struct stream *stream) {
    const struct wire_image *image = &stream->identity.image;
    return image->flags & WIRE_IMAGE_ATTACHED ||
           (image->flags & WIRE_IMAGE_FORKED && stream->identity.tid == image->pid);
}

static bool push(struct stream *stream, uint32_t wire_id, uint32_t site) {
    if (stream->open.count == NESTING_MAX_DEPTH) {
        stream->too_deep++;
        return false;
    }
    ARRAY_PUSH(&stream->open, wire_id);
    if (stream->context->functions.filter)
        filtering_push(stream, wire_id, site);
    return true;
}

// True if that zone is in the trace.
static bool pop(struct stream *stream) {
    if (stream->too_deep) {
        stream->too_deep--;
        return false;
    }
    if (!stream->open.count) {
        stream_count(stream, LOSS_UNMATCHED_ENDS, !nesting_may_predate(stream));
        return false;
    }
    bool is_shown = !stream->filtered.count || filtering_pop(stream);
    return stream->open.items[--stream->open.count] != NESTING_DROPPED && is_shown;
}

static void append(struct stream *stream, uint32_t site) {
    zone_track_append(stream->track, &(struct zone_event){stream->time_ns, site}, 1);
}

void nesting_begin(struct stream *stream, uint32_t wire_id, uint32_t site) {
    if (!stream->track)
        stream->track = zone_track_open(stream->context->writer, stream->task.thread);
    if (!push(stream, wire_id, site))
        stream_count(stream, LOSS_TOO_DEEP, 1);
    else if (!stream->filtered.count)
        append(stream, site);
}

static bool is_function(const struct stream *stream, uint32_t open) {
    return open != NESTING_DROPPED && stream->context->functions.verdicts[open] != NO_FUNCTION;
}

// How many zones are open up to the one that such an end belongs to; 0 if there is none.
static size_t depth_of_scope(const struct stream *stream, uint32_t wire_id) {
    size_t depth = stream->open.count;
    for (; !stream->too_deep && depth; depth--) {
        uint32_t open = stream->open.items[depth - 1];
        if (wire_id ? open == wire_id || open == NESTING_DROPPED || !open
                    : !is_function(stream, open))
            break;
    }
    return depth;
}

void nesting_end(struct stream *stream, uint32_t wire_id) {
    if (!wire_id && stream->cut_short && !stream->too_deep && stream->open.count &&
        is_function(stream, *ARRAY_LAST(&stream->open))) {
        stream->cut_short--;
        return;
    }
    size_t depth = depth_of_scope(stream, wire_id);
    if (!depth) {
        stream_count(stream, LOSS_UNMATCHED_ENDS, !nesting_may_predate(stream));
        return;
    }
    stream_count(stream, LOSS_SKIPPED_ENDS, stream->open.count - depth);
    while (stream->open.count > depth) {
        stream->cut_short +=
            is_function(stream, wire_id) && !is_function(stream, *ARRAY_LAST(&stream->open));
        if (pop(stream))
            zone_track_abandon(stream->track, stream->time_ns);
    }
    if (pop(stream))
        append(stream, 0);
}

void nesting_abandon_all(struct stream *stream) {
    stream->too_deep = 0;
    while (stream->open.count)
        if (pop(stream))
            stream_count(stream, LOSS_SKIPPED_ENDS,
                         zone_track_abandon(stream->track, stream->time_ns));
}

struct zone_track *nesting_track_to_annotate(struct stream *stream) {
    filtering_show_pending(stream);
    if (!stream->open.count)
        stream_count(stream, LOSS_STRAY_ANNOTATIONS, !nesting_may_predate(stream));
    else if (stream->too_deep || *ARRAY_LAST(&stream->open) == NESTING_DROPPED)
        stream_count(stream, WIRE_DROPPED_ANNOTATIONS, 1);
    else
        return stream->track;
    return NULL;
}

void nesting_bridge_gap(struct stream *stream, union wire_gap gap, const uint64_t *end_ticks,
                        uint32_t timed_ends, int64_t resumed_ns) {
    if (relay_take_gap(stream, gap))
        return;
    filtering_show_pending(stream);
    // The same gap again: a signal handler came between its record and its clearing.
    union wire_gap applied =
        gap.serial == stream->last_gap.serial ? stream->last_gap : (union wire_gap){.word = 0};
    stream->last_gap = gap;
    for (uint32_t i = 0; i < applied.begins; i++)
        pop(stream);
    for (uint32_t i = applied.ends; i < gap.ends; i++) {
        if (!pop(stream))
            continue;
        int64_t end_ns =
            i < timed_ends ? clock_ns_at(stream->context->clock, end_ticks[i]) : resumed_ns;
        stream->time_ns = max_i64(stream->time_ns, min_i64(end_ns, resumed_ns));
        stream_count(stream, LOSS_END_TIMES, i >= timed_ends);
        append(stream, 0);
    }
    for (uint32_t i = 0; i < gap.begins; i++)
        push(stream, NESTING_DROPPED, 0);
}
