// Perfetto's protobuf format: track events and samples, on one packet sequence.
#include "analysis/numbering.h"
#include "base/numbers.h"
#include "convert/export/perfetto_fields.h"
#include "convert/export/perfetto_interning.h"
#include "convert/export/protobuf.h"
#include "convert/export/timeline.h"
#include "trace/labels.h"
#include "trace/zones.h"

// The low bits of a track's uuid, which keep the ids of different kinds apart.
enum track_kind { OF_PROCESS = 1, OF_THREAD, OF_TABLE, OF_COUNTER, OF_LANE, TRACK_KINDS };

struct perfetto {
    struct timeline timeline;
    struct bytes *out;
    struct interning interning;
    struct map table_tracks, counter_tracks, names, lane_groups, lane_tracks;
    bool has_packets;
    size_t packet, content; // as proto_begin() gave them
};

static uint64_t uuid_of(enum track_kind kind, uint64_t id) {
    return id * TRACK_KINDS + kind;
}

static void begin_packet(struct perfetto *perfetto, unsigned field, int64_t time_ns) {
    struct bytes *out = perfetto->out, *interned = &perfetto->interning.pending;
    perfetto->packet = proto_begin(out, PERFETTO_PACKET);
    if (field != PACKET_TRACK_DESCRIPTOR)
        proto_integer(out, PACKET_TIMESTAMP, (uint64_t)max_i64(0, time_ns));
    proto_integer(out, PACKET_SEQUENCE_ID, 1);
    proto_integer(out, PACKET_SEQUENCE_FLAGS,
                  perfetto->has_packets ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED);
    perfetto->has_packets = true;
    if (interned->count) {
        size_t data = proto_begin(out, PACKET_INTERNED_DATA);
        bytes_put(out, interned->items, interned->count);
        proto_end(out, data);
        interned->count = 0;
    }
    perfetto->content = proto_begin(out, field);
}

static void end_packet(struct perfetto *perfetto) {
    proto_end(perfetto->out, perfetto->content);
    proto_end(perfetto->out, perfetto->packet);
    timeline_drain(&perfetto->timeline);
}

static void begin_track(struct perfetto *perfetto, uint64_t uuid) {
    begin_packet(perfetto, PACKET_TRACK_DESCRIPTOR, 0);
    proto_integer(perfetto->out, TRACK_UUID, uuid);
}

// Id 0 has the events whose thread is unknown.
static void put_process(struct perfetto *perfetto, uint32_t id) {
    struct bytes *out = perfetto->out;
    begin_track(perfetto, uuid_of(OF_PROCESS, id));
    if (id) {
        size_t process = proto_begin(out, TRACK_PROCESS);
        proto_integer(out, PROCESS_PID, perfetto->timeline.pids[id]);
        char *title = trace_process_title(perfetto->timeline.trace, id);
        proto_text(out, PROCESS_NAME, title);
        free(title);
        proto_end(out, process);
    }
    end_packet(perfetto);
}

static void put_thread(struct perfetto *perfetto, uint32_t id) {
    struct bytes *out = perfetto->out;
    begin_track(perfetto, uuid_of(OF_THREAD, id));
    if (id) {
        size_t thread = proto_begin(out, TRACK_THREAD);
        proto_integer(out, THREAD_PID, timeline_pid(&perfetto->timeline, id));
        proto_integer(out, THREAD_TID, perfetto->timeline.tids[id]);
        proto_text(out, THREAD_NAME, trace_thread(perfetto->timeline.trace, id)->name);
        proto_end(out, thread);
    }
    end_packet(perfetto);
}

// Perfetto shows sibling tracks of one name as one.
static uint64_t lane_of(struct perfetto *perfetto, const struct moment *span) {
    uint32_t process = trace_thread(perfetto->timeline.trace, span->thread)->process;
    uint32_t group = number_key(&perfetto->lane_groups,
                                map_pair_key(process, number_name(&perfetto->names, span->name)));
    size_t known = perfetto->lane_tracks.count;
    uint64_t uuid =
        uuid_of(OF_LANE, number_key(&perfetto->lane_tracks, map_pair_key(group, span->lane)));
    if (perfetto->lane_tracks.count == known)
        return uuid;
    begin_track(perfetto, uuid);
    proto_integer(perfetto->out, TRACK_PARENT_UUID, uuid_of(OF_PROCESS, process));
    proto_text(perfetto->out, TRACK_NAME, span->name);
    end_packet(perfetto);
    return uuid;
}

// Spans have a track for each thread and table, since they need not nest with zones. Counters have
// one for each process and name.
static uint64_t track_of(struct perfetto *perfetto, const struct moment *moment) {
    if (moment->lane)
        return lane_of(perfetto, moment);
    if (moment->kind == MOMENT_INSTANT || moment->kind == MOMENT_FLOW)
        return uuid_of(OF_THREAD, moment->thread);
    bool is_counter = moment->kind == MOMENT_COUNTER;
    uint32_t owner = is_counter ? trace_thread(perfetto->timeline.trace, moment->thread)->process
                                : moment->thread;
    uint32_t subject = is_counter ? number_name(&perfetto->names, moment->name) : moment->table;
    struct map *tracks = is_counter ? &perfetto->counter_tracks : &perfetto->table_tracks;
    size_t known = tracks->count;
    uint64_t uuid = uuid_of(is_counter ? OF_COUNTER : OF_TABLE,
                            number_key(tracks, map_pair_key(owner, subject)));
    if (tracks->count == known)
        return uuid;
    begin_track(perfetto, uuid);
    proto_integer(perfetto->out, TRACK_PARENT_UUID,
                  uuid_of(is_counter ? OF_PROCESS : OF_THREAD, owner));
    proto_text(perfetto->out, TRACK_NAME, is_counter ? moment->name : moment->category);
    if (is_counter)
        proto_end(perfetto->out, proto_begin(perfetto->out, TRACK_COUNTER));
    end_packet(perfetto);
    return uuid;
}

static void begin_event(struct perfetto *perfetto, enum event_type type, uint64_t track,
                        int64_t time_ns) {
    begin_packet(perfetto, PACKET_TRACK_EVENT, time_ns);
    proto_integer(perfetto->out, EVENT_TYPE, type);
    proto_integer(perfetto->out, EVENT_TRACK_UUID, track);
}

static void put_details(struct bytes *out, const struct detail *details, size_t count) {
    for (const struct detail *detail = details; detail < details + count; detail++) {
        struct value value = detail->value;
        size_t annotation = proto_begin(out, EVENT_ANNOTATIONS);
        proto_text(out, ANNOTATION_NAME, detail->key);
        if (value.type == VALUE_TEXT)
            proto_text(out, ANNOTATION_TEXT, value.text);
        else if (value.type == VALUE_REAL)
            proto_real(out, ANNOTATION_REAL, value.real);
        else
            proto_integer(out,
                          value.type == VALUE_BOOLEAN ? ANNOTATION_BOOLEAN : ANNOTATION_INTEGER,
                          (uint64_t)value.integer);
        proto_end(out, annotation);
    }
}

// A zone's details are known at its end. Perfetto joins those of both edges.
static void put_zone_edge(void *context, const struct trace_zone *zone, bool is_end) {
    struct perfetto *perfetto = context;
    uint64_t track = uuid_of(OF_THREAD, zone->thread);
    if (is_end) {
        struct detail details[ZONE_DETAILS];
        begin_event(perfetto, EVENT_END, track, zone->start_ns + zone->dur_ns);
        put_details(perfetto->out, details, zone_details(perfetto->timeline.trace, zone, details));
    } else {
        uint64_t site = intern_site(&perfetto->interning, zone->site);
        begin_event(perfetto, EVENT_BEGIN, track, zone->start_ns);
        proto_integer(perfetto->out, EVENT_NAME_IID, site);
        proto_integer(perfetto->out, EVENT_SOURCE_IID, site);
    }
    end_packet(perfetto);
}

static void put_sample(struct perfetto *perfetto, const struct moment *sample) {
    uint64_t callstack = intern_callstack(&perfetto->interning, sample->stack);
    begin_packet(perfetto, PACKET_PERF_SAMPLE, sample->time_ns);
    proto_integer(perfetto->out, SAMPLE_PID, timeline_pid(&perfetto->timeline, sample->thread));
    proto_integer(perfetto->out, SAMPLE_TID, perfetto->timeline.tids[sample->thread]);
    proto_integer(perfetto->out, SAMPLE_CALLSTACK_IID, callstack);
}

static void put_named_event(struct perfetto *perfetto, const struct moment *moment) {
    uint64_t track = track_of(perfetto, moment);
    bool is_span = moment->kind == MOMENT_SPAN;
    begin_event(perfetto, is_span ? EVENT_BEGIN : EVENT_INSTANT, track, moment->time_ns);
    proto_text(perfetto->out, EVENT_CATEGORIES, moment->category);
    proto_text(perfetto->out, EVENT_NAME, moment->name);
    put_details(perfetto->out, moment->details, moment->detail_count);
    if (moment->kind == MOMENT_FLOW)
        proto_fixed(perfetto->out,
                    moment->step == TRACE_STEP_LAST ? EVENT_TERMINATING_FLOW_IDS : EVENT_FLOW_IDS,
                    moment->flow);
    if (is_span) {
        end_packet(perfetto);
        begin_event(perfetto, EVENT_END, track, moment->time_ns + moment->dur_ns);
    }
}

static void put_moment(void *context, const struct moment *moment) {
    struct perfetto *perfetto = context;
    if (moment->kind == MOMENT_SAMPLE) {
        put_sample(perfetto, moment);
    } else if (moment->kind == MOMENT_COUNTER) {
        begin_event(perfetto, EVENT_COUNTER, track_of(perfetto, moment), moment->time_ns);
        proto_real(perfetto->out, EVENT_REAL_COUNTER_VALUE, moment->value);
    } else {
        put_named_event(perfetto, moment);
    }
    end_packet(perfetto);
}

void perfetto_write(struct trace *trace, FILE *file) {
    struct perfetto perfetto = {.timeline = timeline_start(trace, file),
                                .out = &perfetto.timeline.out,
                                .interning.trace = trace};
    for (uint32_t id = 0; id <= trace_last_id(trace, TRACE_PROCESSES); id++)
        put_process(&perfetto, id);
    for (uint32_t id = 0; id <= trace_last_id(trace, TRACE_THREADS); id++)
        put_thread(&perfetto, id);
    trace_walk_zone_edges(trace, &TRACE_EVERYTHING, put_zone_edge, &perfetto);
    timeline_walk(&perfetto.timeline, put_moment, &perfetto);
    timeline_finish(&perfetto.timeline);
    interning_free(&perfetto.interning);
    map_free(&perfetto.table_tracks);
    map_free(&perfetto.counter_tracks);
    map_free(&perfetto.names);
    map_free(&perfetto.lane_groups);
    map_free(&perfetto.lane_tracks);
}
