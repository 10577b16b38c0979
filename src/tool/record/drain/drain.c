#include "record/drain/drain.h"

#include "arch.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/drain/slots.h"
#include "record/drain/workers.h"
#include "record/flight/flight.h"
#include "record/memory_watch.h"
#include "record/patcher.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/sampler.h"
#include "record/sampling/script_stacks.h"
#include "trace/memory_parts.h"

#include <errno.h>

// A pass reads the threads that were busy lately. A sweep is a pass that looks at all of them.
enum {
    SWEEP_PERIOD_NS = 20 * NS_PER_MS,
    IDLE_PAUSE_US =
        200 * 1000, // of a recording that is to cost next to nothing, and has no streams
    FLUSH_PERIOD_NS = 500 * NS_PER_MS,
    // Reading this much at a time is efficient, and still finds the words in the cache.
    WORDS_PER_PASS = 64 << 10,
    SHORTEST_PAUSE_US = 500,
    WORDS_WORTH_A_THREAD = 32 << 10,
    MOST_BUFFERED_BYTES = 32 << 20,
};

struct drain {
    struct tick_clock clock;
    struct stream_context context;
    struct pool pool;
    struct slots slots;
    struct workers *workers;
    struct memory_watch *memory_watch; // or NULL
    struct memory_subjects memory_subjects;
    struct losses losses; // that belong to no thread
    ARRAY(struct stream *) visited, hot;
    size_t buffered_bytes;
    int64_t passed_ns, swept_ns, flushed_ns;
    uint64_t endings_seen;
    bool has_unvisited_chunks, needs_merge, counts_resident_memory, is_frugal, stopping;
    int64_t measured_ns;
    pthread_t thread;
};

static void visit(struct drain *drain, struct stream *stream) {
    INVARIANT(!stream->is_visited); // or two workers would read it at once
    stream->is_visited = true;
    stream_begin_visit(stream);
    ARRAY_PUSH(&drain->visited, stream);
}

static void keep_hot(struct drain *drain, struct stream *stream) {
    if (!stream->is_hot)
        ARRAY_PUSH(&drain->hot, stream);
    stream->is_hot = true;
}

static void choose_all_with_new_records(struct drain *drain, bool is_last, int64_t now_ns) {
    struct shared *shared = drain->context.shared;
    bool was_overwritten = shared_repair(shared);
    losses_take_drops(&drain->losses, shared->memory->dropped, 0, !was_overwritten, now_ns);
    losses_take_drops(&drain->losses, shared->memory->later_dropped, WIRE_DROP_GROUP,
                      !was_overwritten, now_ns);
    losses_add(&drain->losses, LOSS_OVERWRITTEN, was_overwritten + slots_discover(&drain->slots),
               now_ns);
    uint64_t endings = images_endings(drain->context.tasks);
    // An idle thread is visited now and then all the same, to keep its time in range.
    bool visits_all = is_last || now_ns / (10 * NS_PER_S) != drain->swept_ns / (10 * NS_PER_S);
    ARRAY_EACH (entry, &drain->slots.streams) {
        struct stream *stream = *entry;
        if (endings != drain->endings_seen)
            stream->is_over |= images_is_gone(drain->context.tasks, stream->task);
        if (visits_all || stream->is_hot || stream->is_over || stream_has_new_records(stream))
            visit(drain, stream);
    }
    drain->endings_seen = endings;
    drain->swept_ns = now_ns;
}

static void choose_streams(struct drain *drain, bool is_sweep, bool is_last, int64_t now_ns) {
    drain->visited.count = 0;
    if (is_sweep)
        choose_all_with_new_records(drain, is_last, now_ns);
    ARRAY_EACH (stream, &drain->hot) {
        if (!(*stream)->is_visited)
            visit(drain, *stream);
        (*stream)->is_hot = false;
    }
    drain->hot.count = 0;
}

static bool hand_over_chunk(void *context, uint32_t slot, struct chunk *chunk) {
    INVARIANT(slot < WIRE_SLOTS);
    struct drain *drain = context;
    struct stream *stream = drain->slots.by_slot[slot];
    if (stream && stream->is_visited)
        ARRAY_PUSH(&stream->chunks, chunk);
    else if (!chunk->taken_ns)
        drain->has_unvisited_chunks = true;
    return stream || slots_is_taken(&drain->slots, slot);
}

static void read_stream(void *stream) {
    stream_read(stream);
}

// Returns how many words there were.
static uint64_t read_streams(struct drain *drain) {
    uint64_t unread = 0, most = 0, words = 0;
    ARRAY_EACH (stream, &drain->visited) {
        uint64_t own = (*stream)->chunks.count > 2 ? stream_unread_words_at_most(*stream) : 0;
        unread += own;
        most = max_u64(most, own);
    }
    workers_run(drain->workers, (unread - most) / WORDS_WORTH_A_THREAD, read_stream,
                (void **)drain->visited.items, drain->visited.count);
    ARRAY_EACH (entry, &drain->visited) {
        struct stream *stream = *entry;
        words += stream->words_read;
        INVARIANT(stream->buffered_bytes <= drain->buffered_bytes);
        drain->buffered_bytes -= stream->buffered_bytes;
        stream->buffered_bytes =
            stream->track && !stream->is_over ? zone_track_buffered_bytes(stream->track) : 0;
        drain->buffered_bytes += stream->buffered_bytes;
        drain->needs_merge |= (stream->heap || stream->relayed) && stream->words_read;
        if (stream->words_read && !stream->is_over)
            keep_hot(drain, stream);
    }
    return words;
}

static void end_visits(struct drain *drain, bool is_sweep, int64_t now_ns) {
    bool any_is_over = false, any_was_cut_short = false;
    int64_t read_ns = clock_now_ns(&drain->clock);
    ARRAY_EACH (stream, &drain->visited) {
        (*stream)->over_by_ns = read_ns;
        any_is_over |= (*stream)->is_over;
        any_was_cut_short |= (*stream)->is_over && (*stream)->open.count;
        (*stream)->is_visited = (*stream)->is_over;
    }
    // Without the kernel's word or the hooks', only the new image tells when an exec cut those
    // zones short. One that this search misses has its events after `read_ns`.
    if (any_was_cut_short && !drain->slots.sampler)
        losses_add(&drain->losses, LOSS_OVERWRITTEN, slots_discover(&drain->slots), now_ns);
    if (any_is_over || is_sweep)
        slots_retire(&drain->slots);
}

static void flush(struct drain *drain, int64_t now_ns) {
    ARRAY_EACH (stream, &drain->slots.streams) {
        stream_flush(*stream);
        (*stream)->buffered_bytes = 0;
    }
    drain->buffered_bytes = 0;
    heaps_flush(&drain->context.heaps);
    relay_flush(&drain->context);
    losses_write(&drain->losses, drain->context.writer, 0);
    tasks_flush(drain->context.tasks, now_ns);
    trace_writer_flush(drain->context.writer);
    drain->flushed_ns = now_ns;
}

static uint32_t add_nameless_site(void *sites) {
    return site_table_add(sites, &(struct trace_site){.name = ""});
}

static void inspect_blocked(struct drain *drain) {
    if (drain->slots.sampler)
        sampler_inspect_blocked(drain->slots.sampler,
                                (struct site_source){add_nameless_site, &drain->context.sites});
}

// The sampler pauses, or a wait that ends meanwhile would be in the snapshot twice.
static void take_snapshot(struct drain *drain, struct naming *naming) {
    struct trace_writer *unfinished = trace_writer_open(NULL, "memory");
    inspect_blocked(drain);
    if (drain->slots.sampler)
        sampler_pause(drain->slots.sampler, unfinished);
    int64_t now_ns = clock_now_ns(&drain->clock);
    ARRAY_EACH (stream, &drain->slots.streams)
        stream_write_open(*stream, unfinished, now_ns);
    callers_write_open(&drain->context.callers, unfinished, now_ns);
    relay_write_open(&drain->context.relay, unfinished, now_ns);
    flight_snapshot(drain->context.flight, unfinished, naming, now_ns);
    if (drain->slots.sampler)
        sampler_resume(drain->slots.sampler);
}

static void give_flight_its_turn(struct drain *drain, int64_t read_ns) {
    struct flight *flight = drain->context.flight;
    struct naming *naming = stacks_naming(drain->context.stacks.stacks);
    if (!flight_wants_turn(flight, read_ns))
        return;
    flush(drain, read_ns);
    if (flight_begin_turn(flight, read_ns, clock_now_ns(&drain->clock)))
        take_snapshot(drain, naming);
    flight_end_turn(flight, naming, clock_now_ns(&drain->clock));
}

static void add_resident_memory(void *context, uint32_t thread, uint64_t bytes) {
    struct drain *drain = context;
    struct trace_counter row = {drain->measured_ns, thread,
                                site_table_named(&drain->context.sites, 0, RESIDENT_COUNTER),
                                (double)bytes};
    trace_writer_add(drain->context.writer, TRACE_COUNTERS, &row);
}

static void add_memory_subject(void *context, const struct trace_process *process,
                               uint32_t thread) {
    ARRAY_PUSH(&((struct drain *)context)->memory_subjects,
               (struct memory_subject){process->pid, thread, process->id,
                                       .known_blocks = *process->blind_spot
                                                           ? TRACE_KNOWS_NEW_BLOCKS
                                                           : TRACE_KNOWS_ALL_BLOCKS});
}

static struct memory_subjects take_memory_subjects(struct drain *drain) {
    drain->memory_subjects = (struct memory_subjects){0};
    images_list_running(drain->context.tasks, add_memory_subject, drain);
    ARRAY_EACH (subject, &drain->memory_subjects) {
        if (!heaps_footprint(&drain->context.heaps, subject->process, &subject->footprint))
            subject->known_blocks = TRACE_KNOWS_NO_BLOCKS;
        else if (subject->footprint.start != HEAP_STARTS_EMPTY)
            subject->known_blocks = TRACE_KNOWS_NEW_BLOCKS;
    }
    return drain->memory_subjects;
}

// What has to wait until every stream has been read.
static void end_sweep(struct drain *drain, uint64_t start_ticks, int64_t now_ns) {
    drain->needs_merge |= heaps_merge(&drain->context.heaps, start_ticks);
    drain->needs_merge |= relay_merge(&drain->context, start_ticks);
    losses_add(&drain->losses, WIRE_DROPPED_CALLS, callers_sweep(&drain->context, now_ns), now_ns);
    gpu_contexts_sweep(&drain->context.gpu, drain->context.writer, now_ns);
    tasks_settle(drain->context.tasks, now_ns);
    if (drain->context.sampled)
        script_stacks_heard_until(sampled_time_scripts(drain->context.sampled), now_ns);
    if (drain->counts_resident_memory && now_ns - drain->measured_ns >= SWEEP_PERIOD_NS) {
        drain->measured_ns = now_ns;
        images_measure_memory(drain->context.tasks, add_resident_memory, drain);
    }
    if (drain->memory_watch && memory_watch_is_due(drain->memory_watch, now_ns))
        memory_watch_measure(drain->memory_watch, take_memory_subjects(drain));
}

// Returns for how many microseconds there is no need of another.
static uint32_t pass(struct drain *drain, bool is_urgent, bool is_last) {
    clock_calibrate(&drain->clock);
    int64_t now_ns = clock_now_ns(&drain->clock), elapsed_ns = now_ns - drain->passed_ns;
    bool is_sweep = is_urgent || is_last || drain->has_unvisited_chunks || drain->needs_merge ||
                    now_ns - drain->swept_ns >= SWEEP_PERIOD_NS;
    uint64_t start_ticks = clock_ticks(&drain->clock);
    arch_wait_for_loads();
    drain->passed_ns = now_ns;
    drain->has_unvisited_chunks = drain->needs_merge = false;
    if (is_sweep) {
        images_look_for_endings(drain->context.tasks);
        shared_mark_liveness_locks(drain->context.shared);
    }
    choose_streams(drain, is_sweep, is_last, now_ns);
    losses_add(&drain->losses, LOSS_OVERWRITTEN,
               pool_survey(&drain->pool, now_ns, hand_over_chunk, drain), now_ns);
    uint64_t words = read_streams(drain);
    end_visits(drain, is_sweep, now_ns);
    shared_beat(drain->context.shared);
    shared_wake(&drain->context.shared->memory->waiting);
    if (is_sweep)
        end_sweep(drain, start_ticks, now_ns);
    if (is_last)
        inspect_blocked(drain);
    else if (is_sweep && drain->context.flight)
        give_flight_its_turn(drain, now_ns);
    if (now_ns - drain->flushed_ns >= FLUSH_PERIOD_NS ||
        drain->buffered_bytes + drain->context.relay.buffered_bytes > MOST_BUFFERED_BYTES)
        flush(drain, now_ns);
    if (drain->has_unvisited_chunks)
        return 0;
    if (drain->is_frugal && !drain->slots.streams.count &&
        !patcher_may_have_hits(drain->context.patcher))
        return IDLE_PAUSE_US;
    int64_t period_ns =
        min_i64(elapsed_ns * WORDS_PER_PASS / (int64_t)(words + 1), SWEEP_PERIOD_NS);
    int64_t pause_us = (period_ns - (clock_now_ns(&drain->clock) - now_ns)) / NS_PER_US;
    return pause_us > 0 ? (uint32_t)max_i64(pause_us, SHORTEST_PAUSE_US) : 0;
}

// True if a writer rang.
static bool pause_unless_rung(struct wire_memory *memory, uint32_t pause_us) {
    // All steps are on one word, so a ring either fails the swap or finds the recorder asleep.
    uint32_t quiet = WIRE_QUIET;
    if (pause_us && __atomic_compare_exchange_n(&memory->doorbell, &quiet, WIRE_RECORDER_ASLEEP,
                                                false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        os_wait_while(&memory->doorbell, WIRE_RECORDER_ASLEEP, pause_us);
    return __atomic_exchange_n(&memory->doorbell, WIRE_QUIET, __ATOMIC_SEQ_CST) == WIRE_RUNG;
}

static void *run(void *argument) {
    struct drain *drain = argument;
    for (bool rung = false; !__atomic_load_n(&drain->stopping, __ATOMIC_ACQUIRE);)
        rung = pause_unless_rung(drain->context.shared->memory, pass(drain, rung, false));
    return NULL;
}

static void destroy(struct drain *drain) {
    if (drain->memory_watch)
        memory_watch_finish(drain->memory_watch, take_memory_subjects(drain));
    heaps_finish(&drain->context.heaps);
    workers_destroy(drain->workers);
    live_stacks_free(&drain->context.stacks);
    function_sites_free(&drain->context.functions);
    gpu_contexts_free(&drain->context.gpu);
    call_subjects_free(&drain->context.subjects);
    site_table_free(&drain->context.sites);
    map_free(&drain->context.pools.by_wire_site);
    interner_free(&drain->context.notes);
    ARRAY_FREE(&drain->visited);
    ARRAY_FREE(&drain->hot);
    free(drain);
}

struct drain *drain_start(const struct drain_options *options, struct error *error) {
    struct drain *drain = memory_zeroed(1, sizeof *drain);
    drain->clock = options->clock;
    drain->context = (struct stream_context){
        .shared = options->shared,
        .clock = &drain->clock,
        .writer = options->writer,
        .tasks = options->tasks,
        .heaps = {options->writer, options->tasks, .lock = PTHREAD_MUTEX_INITIALIZER},
        .pools.lock = PTHREAD_MUTEX_INITIALIZER,
        .callers.lock = PTHREAD_MUTEX_INITIALIZER,
        .relay.lock = PTHREAD_MUTEX_INITIALIZER,
        .subjects.lock = PTHREAD_MUTEX_INITIALIZER,
        .notes_lock = PTHREAD_MUTEX_INITIALIZER};
    drain->is_frugal = options->is_frugal;
    drain->counts_resident_memory = options->counts_resident_memory;
    live_stacks_init(&drain->context.stacks, options->stacks, &drain->context.sites);
    function_sites_init(&drain->context.functions, &drain->context.stacks, options->functions);
    pthread_mutex_init(&drain->context.gpu.lock, NULL);
    site_table_init(&drain->context.sites, options->shared->memory, options->writer);
    drain->context.sites.count = options->taken_sites;
    pool_init(&drain->pool, options->shared, options->expects_events);
    drain->slots.context = &drain->context;
    drain->context.sampled = options->sampled;
    drain->context.flight = options->flight;
    drain->context.patcher = options->patcher;
    if (options->flight)
        drain->context.sites.most_name_bytes =
            min_u64(drain->context.sites.most_name_bytes, flight_name_bytes(options->flight));
    drain->slots.sampler = options->sampler;
    drain->context.has_switches = options->sampler != NULL;
    drain->workers = drain->context.heaps.workers = workers_create();
    if (options->splits_resident_memory)
        drain->memory_watch = memory_watch_start(options->writer, options->clock);
    if ((errno = helper_thread_start(&drain->thread, "weft-drain", run, drain)) == 0)
        return drain;
    error_set_errno(error, "cannot start a thread");
    destroy(drain);
    return NULL;
}

uint64_t drain_zone_count(const struct drain *drain) {
    return __atomic_load_n(&drain->context.zones, __ATOMIC_RELAXED);
}

struct drain_totals drain_finish(struct drain *drain) {
    // The thread sees this once the ring wakes it. The join then hands all its state to this one.
    __atomic_store_n(&drain->stopping, true, __ATOMIC_RELEASE);
    wire_ring_doorbell(drain->context.shared->memory);
    pthread_join(drain->thread, NULL);
    shared_close(drain->context.shared);
    pass(drain, true, true);
    if (drain->slots.sampler)
        sampler_catch_up(drain->slots.sampler);
    tasks_settle(drain->context.tasks, INT64_MAX);
    // That may have shown an image to be gone whose threads gave no sign of it.
    pass(drain, true, true);
    slots_close_all(&drain->slots);
    callers_finish(&drain->context);
    relay_finish(&drain->context);
    losses_write(&drain->losses, drain->context.writer, 0);
    const struct function_sites *functions = &drain->context.functions;
    struct drain_totals totals = {drain_zone_count(drain), drain->context.stalled_ns,
                                  functions->count, functions->admitted};
    destroy(drain);
    return totals;
}
