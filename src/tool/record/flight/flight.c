// A cause waits until its range is over, then has its snapshot taken, waits for its symbols, and
// goes to the saver.
#include "record/flight/saver.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "record/stacks/naming.h"

#include <pthread.h>

enum {
    MOST_SNAPSHOTS = 3, // at once, since each may keep a ring's worth of memory
    TURNS_PER_RING = 8,
    RING_BYTES_PER_NAME_BYTE = 32, // a name takes many times the room of its text
    LEAST_NAME_BYTES = 64 << 10,
    TURN_PERIOD_NS = 500 * NS_PER_MS,
    // A crash often ends the recording, and needs no file of its own then.
    AFTER_CRASH_NS = NS_PER_S,
    AFTER_PERIOD_NS = 600 * NS_PER_MS, // until every source has had its say on it
};

struct flight {
    const struct flight_options *options;
    struct trace_writer *writer;
    struct ring *ring;
    struct saver *saver;
    struct cause_finder finder;
    ARRAY(struct save) unnamed; // snapshots that wait for symbols
    size_t saves;
    uint64_t written_bytes, overtaken; // the first as of the last turn
    int64_t turn_ns;
    struct save due;
    int64_t period_start_ns;

    pthread_mutex_t lock; // for the rest
    struct cause_list causes;
    size_t admitted; // causes in the program
    uint64_t refused;
    int64_t period_end_ns;
};

struct flight *flight_create(const struct flight_options *options, const char *path,
                             int64_t wall_ns, struct trace_writer *writer, struct error *error) {
    struct saver *saver = saver_start(path, options, wall_ns, error);
    if (!saver)
        return NULL;
    struct flight *flight = memory_zeroed(1, sizeof *flight);
    *flight = (struct flight){.options = options,
                              .writer = writer,
                              .saver = saver,
                              .finder.options = options,
                              .period_end_ns = options->every_ns ? options->every_ns : INT64_MAX,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    flight->ring = ring_create(writer, options->bytes, cause_finder_watcher(&flight->finder));
    return flight;
}

static void end_period_by(struct flight *flight, int64_t time_ns) {
    pthread_mutex_lock(&flight->lock);
    flight->period_end_ns = min_i64(flight->period_end_ns, time_ns);
    pthread_mutex_unlock(&flight->lock);
}

// Signals that come faster than they are served are one.
void flight_save_for_user(struct flight *flight, int64_t time_ns) {
    if (flight->options->every_ns) {
        end_period_by(flight, time_ns);
        return;
    }
    pthread_mutex_lock(&flight->lock);
    if (!flight->causes.count || ARRAY_LAST(&flight->causes)->kind != CAUSE_USER)
        ARRAY_PUSH(&flight->causes,
                   (struct cause){.kind = CAUSE_USER, .text = string_copy("SIGUSR1 came")});
    ARRAY_LAST(&flight->causes)->start_ns = ARRAY_LAST(&flight->causes)->end_ns = time_ns;
    pthread_mutex_unlock(&flight->lock);
}

void flight_save_for_program(struct flight *flight, int64_t time_ns, const char *text) {
    if (flight->options->every_ns)
        return;
    pthread_mutex_lock(&flight->lock);
    if (flight->admitted < flight->options->most_saves) {
        flight->admitted++;
        ARRAY_PUSH(&flight->causes,
                   (struct cause){CAUSE_PROGRAM, time_ns, time_ns,
                                  string_format("the program asked (%.200s)", text)});
    } else {
        flight->refused++;
    }
    pthread_mutex_unlock(&flight->lock);
}

uint64_t flight_size(const struct flight *flight) {
    return ring_size(flight->ring);
}

uint64_t flight_name_bytes(const struct flight *flight) {
    return max_u64(flight->options->bytes / RING_BYTES_PER_NAME_BYTE, LEAST_NAME_BYTES);
}

char *flight_take_notice(struct flight *flight) {
    return saver_take_notice(flight->saver);
}

static int64_t wanted_end_ns(const struct flight *flight, const struct cause *cause) {
    return cause->end_ns + 1 +
           (cause->kind == CAUSE_HITCH   ? flight->options->around_ns
            : cause->kind == CAUSE_CRASH ? AFTER_CRASH_NS
                                         : 0);
}

static bool has_room(struct flight *flight) {
    return flight->unnamed.count + saver_backlog(flight->saver) < MOST_SNAPSHOTS;
}

bool flight_wants_turn(struct flight *flight, int64_t read_ns) {
    pthread_mutex_lock(&flight->lock);
    bool is_due = flight->period_end_ns <= read_ns - AFTER_PERIOD_NS;
    ARRAY_EACH (cause, &flight->causes)
        is_due |= wanted_end_ns(flight, cause) <= read_ns;
    pthread_mutex_unlock(&flight->lock);
    return (is_due && has_room(flight)) || flight->unnamed.count ||
           read_ns - flight->turn_ns >= TURN_PERIOD_NS ||
           trace_writer_size(flight->writer) - flight->written_bytes >=
               flight->options->bytes / TURNS_PER_RING;
}

// What follows a cause may take half of the room. False if the range is not over yet.
static bool choose_range(const struct flight *flight, int64_t read_ns, struct save *save) {
    const struct flight_options *options = flight->options;
    const struct cause *cause = &save->cause;
    int64_t full_ns = ring_reach_forth(flight->ring, cause->end_ns + 1, options->bytes / 2);
    save->to_ns = min_i64(wanted_end_ns(flight, cause), full_ns);
    if (save->to_ns >= read_ns)
        return false;
    save->from_ns = ring_reach_back(flight->ring, save->to_ns, options->bytes);
    if (cause->kind != CAUSE_HITCH)
        return true;
    // A hitch is saved whole and with its lead-up if the ring has that, even beyond the size.
    int64_t lead_up_ns = ring_reach_back(flight->ring, cause->start_ns, options->bytes / 4);
    save->from_ns =
        max_i64(min_i64(save->from_ns, lead_up_ns), cause->start_ns - options->around_ns);
    return true;
}

static void find_causes(struct flight *flight, int64_t read_ns) {
    size_t before = flight->causes.count;
    flight->refused += cause_finder_take(
        &flight->finder, read_ns, flight->options->most_saves - flight->admitted, &flight->causes);
    flight->admitted += flight->causes.count - before;
}

// Takes the earliest cause whose range is over into `due`.
static bool choose_cause(struct flight *flight, int64_t read_ns) {
    struct cause *chosen = NULL;
    ARRAY_EACH (cause, &flight->causes) {
        struct save save = {.cause = *cause};
        if ((!chosen || cause->end_ns < chosen->end_ns) && choose_range(flight, read_ns, &save))
            chosen = cause, flight->due = save;
    }
    if (chosen)
        memmove(chosen, chosen + 1,
                (size_t)(flight->causes.items + --flight->causes.count - chosen) * sizeof *chosen);
    return chosen;
}

static bool find_due(struct flight *flight, int64_t read_ns) {
    pthread_mutex_lock(&flight->lock);
    find_causes(flight, read_ns);
    bool is_due = false;
    while (!is_due && has_room(flight) && choose_cause(flight, read_ns)) {
        is_due = flight->due.cause.end_ns >= ring_horizon_ns(flight->ring);
        flight->overtaken += !is_due;
        if (!is_due)
            free(flight->due.cause.text);
    }
    pthread_mutex_unlock(&flight->lock);
    return is_due;
}

// If the disk has stalled for long, the start of the period has left the ring.
static void make_period_due(struct flight *flight, int64_t end_ns) {
    int64_t from_ns = max_i64(flight->period_start_ns, ring_horizon_ns(flight->ring));
    if (from_ns > flight->period_start_ns)
        saver_tell(flight->saver,
                   string_format("%s are in no file: saving did not keep up with the recording",
                                 format_duration(from_ns - flight->period_start_ns).text));
    flight->due = (struct save){
        .cause.kind = CAUSE_PERIOD, .from_ns = from_ns, .to_ns = max_i64(end_ns, from_ns)};
    flight->period_start_ns = flight->due.to_ns;
}

// A period has its start for a name, to the millisecond.
static bool find_due_period(struct flight *flight, int64_t read_ns) {
    pthread_mutex_lock(&flight->lock);
    int64_t end_ns = max_i64(flight->period_end_ns, flight->period_start_ns + NS_PER_MS);
    bool is_due = end_ns <= read_ns - AFTER_PERIOD_NS && has_room(flight);
    if (is_due) {
        make_period_due(flight, end_ns);
        flight->period_end_ns = flight->period_start_ns + flight->options->every_ns;
    }
    pthread_mutex_unlock(&flight->lock);
    return is_due;
}

bool flight_begin_turn(struct flight *flight, int64_t read_ns, int64_t now_ns) {
    ring_collect(flight->ring, read_ns, now_ns);
    flight->written_bytes = trace_writer_size(flight->writer);
    flight->turn_ns = read_ns;
    if (!flight->options->every_ns)
        return find_due(flight, read_ns);
    cause_finder_take(&flight->finder, read_ns, 0, &flight->causes); // or it would keep crashes
    if (ring_size(flight->ring) > flight->options->bytes &&
        read_ns - flight->period_start_ns > 2 * NS_PER_S)
        end_period_by(flight, read_ns - AFTER_PERIOD_NS);
    return find_due_period(flight, read_ns);
}

void flight_snapshot(struct flight *flight, struct trace_writer *unfinished, struct naming *naming,
                     int64_t now_ns) {
    ring_collect(flight->ring, flight->turn_ns, now_ns);
    flight->due.snapshot = ring_snapshot(flight->ring, unfinished, now_ns);
    flight->due.names_wanted = naming ? naming_requested(naming) : 0;
    ARRAY_PUSH(&flight->unnamed, flight->due);
    flight->saves++;
}

static void pass_on_named(struct flight *flight, uint64_t names_served, int64_t now_ns) {
    while (flight->unnamed.count && flight->unnamed.items->names_wanted <= names_served) {
        ring_collect(flight->ring, flight->turn_ns, now_ns);
        ring_complete(flight->ring, flight->unnamed.items->snapshot);
        saver_add(flight->saver, flight->unnamed.items);
        ARRAY_REMOVE_FIRST(&flight->unnamed, 1);
    }
}

// A cause that waits keeps its past, but not at the price of memory without bound.
void flight_end_turn(struct flight *flight, struct naming *naming, int64_t now_ns) {
    uint64_t bytes = flight->options->bytes;
    int64_t oldest_ns = flight->turn_ns;
    pass_on_named(flight, naming_served(naming), now_ns);
    if (flight->options->every_ns) {
        ring_drop_before(flight->ring,
                         ring_size(flight->ring) <= 3 * bytes
                             ? flight->period_start_ns
                             : max_i64(flight->period_start_ns,
                                       ring_reach_back(flight->ring, flight->turn_ns, 3 * bytes)));
        return;
    }
    if (ring_size(flight->ring) <= bytes + bytes / TURNS_PER_RING)
        return;
    pthread_mutex_lock(&flight->lock);
    ARRAY_EACH (cause, &flight->causes)
        oldest_ns = min_i64(oldest_ns, cause->end_ns);
    pthread_mutex_unlock(&flight->lock);
    ring_drop_before(flight->ring,
                     max_i64(ring_reach_back(flight->ring, oldest_ns, bytes),
                             ring_reach_back(flight->ring, flight->turn_ns, 3 * bytes)));
}

static void save_due_now(struct flight *flight, int64_t end_ns) {
    struct error ignored;
    flight_snapshot(flight, trace_writer_open(NULL, "memory"), NULL, end_ns);
    pass_on_named(flight, UINT64_MAX, end_ns);
    saver_finish(flight->saver, &ignored);
}

static void tell_what_was_missed(struct flight *flight) {
    const struct flight_options *options = flight->options;
    if (flight->refused)
        saver_tell(flight->saver,
                   string_format("%s more went unsaved: --max-saves is %zu",
                                 format_count(flight->refused).text, options->most_saves));
    if (flight->overtaken)
        saver_tell(flight->saver,
                   string_format("%s more went unsaved: saving did not keep up with the program",
                                 format_count(flight->overtaken).text));
    for (size_t i = 0; i < options->triggers.count; i++) {
        const struct trigger *trigger = &options->triggers.items[i];
        const struct trigger_state *state = &flight->finder.triggers.items[i];
        if (!state->is_seen)
            saver_tell(
                flight->saver,
                string_format("--trigger: no zone, call or frame was named '%s'", trigger->name));
        else if (!state->covered_to_ns)
            saver_tell(flight->saver, string_format("'%s' never took more than %s", trigger->name,
                                                    format_duration(trigger->limit_ns).text));
    }
}

bool flight_finish(struct flight *flight, int64_t end_ns, bool has_crashed, struct error *error) {
    pass_on_named(flight, UINT64_MAX, end_ns);
    saver_finish(flight->saver, error);
    ring_collect(flight->ring, end_ns, end_ns + 1);
    if (flight->options->every_ns) {
        while (find_due_period(flight, end_ns + AFTER_PERIOD_NS - NS_PER_MS))
            save_due_now(flight, end_ns);
        make_period_due(flight, INT64_MAX);
        save_due_now(flight, end_ns);
        return saver_finish(flight->saver, error);
    }
    while (find_due(flight, INT64_MAX)) {
        has_crashed |= flight->due.cause.kind == CAUSE_CRASH;
        if (flight->due.cause.kind == CAUSE_CRASH)
            free(flight->due.cause.text);
        else
            save_due_now(flight, end_ns);
    }
    if (flight->options->saves_at_end || has_crashed || !flight->saves) {
        flight->due =
            (struct save){.cause = {CAUSE_END, end_ns, end_ns, string_copy("the recording ended")},
                          .from_ns = ring_reach_back(flight->ring, end_ns, flight->options->bytes),
                          .to_ns = INT64_MAX};
        save_due_now(flight, end_ns);
    }
    tell_what_was_missed(flight);
    return saver_finish(flight->saver, error);
}

char *flight_last_path(struct flight *flight) {
    return saver_last_path(flight->saver);
}

void flight_destroy(struct flight *flight) {
    saver_destroy(flight->saver);
    ARRAY_EACH (cause, &flight->causes)
        free(cause->text);
    ARRAY_FREE(&flight->causes);
    ARRAY_FREE(&flight->unnamed);
    cause_finder_free(&flight->finder);
    ring_destroy(flight->ring);
    free(flight);
}
