// The flight recorder's ring stays small however many names pass through, and keeps them right.
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/held_block.h"
#include "trace/ring.h"
#include "trace/zone_writer.h"
#include "unit.h"

enum { RING_BYTES = 32 << 10, TURNS = 400, ZONES_PER_TURN = 100, ZONE_NS = NS_PER_MS };

struct recording {
    struct trace_writer *writer;
    struct ring *ring;
    struct zone_track *track;
    uint32_t last_site;
    int64_t now_ns;
};

static void ignore_row(void *context, enum trace_table table, const void *row) {
    (void)context, (void)table, (void)row;
}

// A zone is named after its start, and the name is never used again.
static void begin_zone(struct recording *recording) {
    char *name = string_format("%lld", (long long)recording->now_ns);
    uint32_t id = trace_writer_new_id(recording->writer, TRACE_SITES, &recording->last_site);
    trace_writer_add(recording->writer, TRACE_SITES, &(struct trace_site){.id = id, .name = name});
    zone_track_append(recording->track, &(struct zone_event){recording->now_ns, id}, 1);
    trace_writer_retire_id(recording->writer, TRACE_SITES, id);
    free(name);
}

static void run_turns(struct recording *recording, int turns) {
    while (turns--) {
        for (int i = 0; i < ZONES_PER_TURN; i++) {
            recording->now_ns += ZONE_NS;
            begin_zone(recording);
            zone_track_append(recording->track, &(struct zone_event){recording->now_ns + 1, 0}, 1);
        }
        int64_t now_ns = recording->now_ns + 2;
        trace_writer_add(recording->writer, TRACE_LOSSES,
                         &(struct trace_loss){recording->now_ns, 1, 1, "zones"});
        zone_tracks_flush(recording->writer);
        ring_collect(recording->ring, now_ns, now_ns);
        ring_drop_before(recording->ring, ring_reach_back(recording->ring, now_ns, RING_BYTES));
        assert_in_range(ring_size(recording->ring), 1, 2 * RING_BYTES);
    }
}

static void check_trace(struct trace *trace, int64_t from_ns) {
    struct trace_zones *zones = trace_zones_open(trace, &TRACE_EVERYTHING);
    int64_t count = 0;
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones)); count++)
        assert_int_equal(strtoll(trace_site(trace, zone->site)->name, NULL, 10),
                         zone->depth ? from_ns + zone->start_ns : 0);
    trace_zones_close(zones);
    assert_int_equal(count, 1 + TURNS * ZONES_PER_TURN - (from_ns - 1) / ZONE_NS);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOSSES, &TRACE_EVERYTHING);
    uint64_t lost = 0;
    for (const struct trace_loss *loss; (loss = trace_rows_next(rows));)
        lost += loss->count;
    trace_rows_close(rows);
    assert_int_equal(lost, TURNS);
}

static void check_snapshot(struct snapshot *snapshot, int64_t from_ns) {
    struct trace_writer *writer = trace_writer_open(NULL, "saved");
    struct held_blocks blocks = {0};
    int64_t dur_ns = snapshot_save(snapshot, from_ns, INT64_MAX, false, writer).dur_ns;
    trace_writer_close_into(writer, &blocks);
    struct trace *trace = trace_open_blocks(&blocks, dur_ns);
    check_trace(trace, from_ns);
    trace_close(trace);
    held_blocks_free(&blocks);
}

static void ids_are_used_again_but_never_too_soon(void **state) {
    (void)state;
    struct recording recording = {.writer = trace_writer_open(NULL, "ring")};
    recording.ring =
        ring_create(recording.writer, RING_BYTES, (struct ring_watcher){.row = ignore_row});
    trace_writer_add(recording.writer, TRACE_THREADS, &(struct trace_thread){.id = 1});
    recording.track = zone_track_open(recording.writer, 1);
    begin_zone(&recording); // and it stays open
    run_turns(&recording, TURNS);
    assert_in_range(recording.last_site, ZONES_PER_TURN, TURNS * ZONES_PER_TURN / 10);

    int64_t from_ns = ring_horizon_ns(recording.ring);
    struct snapshot *snapshot =
        ring_snapshot(recording.ring, trace_writer_open(NULL, "open"), recording.now_ns + 2);
    run_turns(&recording, TURNS / 10);
    ring_complete(recording.ring, snapshot);
    run_turns(&recording, TURNS / 10);
    check_snapshot(snapshot, from_ns);

    struct error error;
    zone_track_close(recording.track, recording.now_ns + 2);
    ring_destroy(recording.ring);
    assert_true(trace_writer_close(recording.writer, 0, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ids_are_used_again_but_never_too_soon)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
