#include "record/drain/gl_groups.h"

#include "base/memory.h"
#include "trace/zones.h"

struct gl_groups {
    struct trace_thread row;
    struct zone_track *track;
    ARRAY(uint64_t) depths; // of the open ones, as the program counts. Dropped ones are missing.
};

static struct gl_groups *open_groups(struct stream *stream) {
    struct gl_groups *groups = memory_zeroed(1, sizeof *groups);
    groups->row = (struct trace_thread){.id = images_new_track(stream->context->tasks),
                                        .process = stream->task.process,
                                        .start_ns = stream->time_ns,
                                        .name = "GL debug groups",
                                        .is_fiber = 1,
                                        .groups_of = stream->task.thread};
    trace_writer_add(stream->context->writer, TRACE_THREADS, &groups->row);
    groups->track = zone_track_open(stream->context->writer, groups->row.id);
    return groups;
}

void gl_groups_take(struct stream *stream, const struct record *record) {
    if (!stream->groups)
        stream->groups = open_groups(stream);
    struct gl_groups *groups = stream->groups;
    uint64_t depth = record->values[0];
    bool is_push = record->values[1];
    for (; groups->depths.count && *ARRAY_LAST(&groups->depths) >= depth; groups->depths.count--) {
        if (is_push || *ARRAY_LAST(&groups->depths) > depth)
            zone_track_abandon(groups->track, stream->time_ns);
        else
            zone_track_append(groups->track, &(struct zone_event){stream->time_ns, 0}, 1);
    }
    if (is_push && groups->depths.count == TRACE_MAX_ZONE_DEPTH) {
        stream_count(stream, LOSS_TOO_DEEP, 1);
    } else if (is_push) {
        uint32_t site = site_table_named(&stream->context->sites, record->wire_id, record->text);
        ARRAY_PUSH(&groups->depths, depth);
        zone_track_append(groups->track, &(struct zone_event){stream->time_ns, site}, 1);
        __atomic_fetch_add(&stream->context->zones, 1, __ATOMIC_RELAXED);
    }
}

void gl_groups_flush(struct stream *stream) {
    if (stream->groups)
        zone_track_flush(stream->groups->track);
}

void gl_groups_close(struct stream *stream, int64_t end_ns) {
    struct gl_groups *groups = stream->groups;
    if (!groups)
        return;
    groups->row.ended = 1;
    groups->row.end_ns = end_ns;
    trace_writer_add(stream->context->writer, TRACE_THREADS, &groups->row);
    zone_track_close(groups->track, end_ns);
    trace_writer_retire_id(stream->context->writer, TRACE_THREADS, groups->row.id);
    ARRAY_FREE(&groups->depths);
    free(groups);
}
