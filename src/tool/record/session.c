#include "base/command.h"
#include "base/date.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/gaps.h"
#include "record/output.h"
#include "record/patcher.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/sampler.h"
#include "record/stacks/generated_notes.h"
#include "record/stacks/stacks.h"
#include "record/supervisor.h"
#include "record/tracee.h"
#include "trace/heap_writer.h"
#include "trace/labels.h"

#include <time.h>

// Takes over `value`.
static void add_fact(struct session *session, const char *key, char *value) {
    trace_writer_add(session->writer, TRACE_INFO, &(struct trace_info){key, value});
    free(value);
}

static char *list_pids(const struct attach_request *request) {
    struct bytes list = {0};
    ARRAY_EACH (pid, &request->pids) {
        char item[16];
        snprintf(item, sizeof item, "%s%u", list.count ? "," : "", *pid);
        bytes_put_text(&list, item);
    }
    bytes_put_string(&list, "");
    return (char *)list.items;
}

// Returns the time of day at time 0.
static int64_t describe_host(struct session *session) {
    struct host_identity identity = host_identify();
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    int64_t elapsed_ns = (int64_t)os_clock_ns() - session->clock.origin_ns;
    int64_t wall_ns = wall.tv_sec * NS_PER_S + wall.tv_nsec - elapsed_ns;
    trace_writer_add(session->writer, TRACE_HOSTS,
                     &(struct trace_host){.id = TASKS_HOST,
                                          .name = identity.name,
                                          .boot_id = identity.boot_id,
                                          .wall_ns = wall_ns,
                                          .monotonic_ns = session->clock.origin_ns});
    return wall_ns;
}

static void describe_recording(struct session *session) {
    const struct session_options *options = session->options;
    char system[256];
    host_describe(system, sizeof system);
    add_fact(session, "command",
             session->attached_command ? string_copy(session->attached_command)
                                       : command_of_arguments(options->argv));
    if (session->attached_command)
        add_fact(session, "attached",
                 options->attach.pids.count ? list_pids(&options->attach)
                                            : string_copy(session->attached_command));
    add_fact(session, "started", date_format(time(NULL)));
    add_fact(session, "version", string_copy(WEFT_VERSION));
    add_fact(session, "system", string_copy(system));
    add_fact(session, "cpus", string_format("%u", host_processors()));
    ARRAY_EACH (label, &options->labels)
        add_fact(session, LABEL_KEY, string_copy(*label));
    if (session->options->heap)
        add_fact(session, "heap", string_copy("1"));
    if (session->options->memory)
        add_fact(session, "memory", string_copy("1"));
    if (session->options->waits)
        add_fact(session, "waits", string_copy("1"));
    if (session->options->locks)
        add_fact(session, "locks", string_copy("1"));
    if (call_request_needs_hooks(&options->calls))
        add_fact(session, "calls", string_copy("1"));
    if (session->sampler || session->takes_timer_samples)
        add_fact(session, "sample_hz", string_format("%u", session->options->sample_hz));
}

static bool open_trace(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    FILE *file = NULL;
    if (!options->flight.bytes && !(session->output = output_open(options->output, &file, error)))
        return false;
    session->writer = trace_writer_open(file, options->output);
    int64_t wall_ns = describe_host(session);
    session->tasks = tasks_create(session->writer, &session->clock);
    return file || (session->flight = flight_create(&options->flight, options->output, wall_ns,
                                                    session->writer, error));
}

static bool share_memory(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    struct wire_settings settings = {.flags =
                                         (options->drops_when_full ? WIRE_DROP_WHEN_FULL : 0) |
                                         (options->takes_all_stacks ? WIRE_ALL_STACKS : 0) |
                                         (options->heap ? WIRE_RECORDS_HEAP : 0) |
                                         (options->attach.omits_children ? WIRE_NO_CHILDREN : 0),
                                     .heap_sample_bytes = options->heap_sample_bytes};
    settings.flags |= session->hook_flags | (options->omits_scripts ? WIRE_NO_SCRIPTS : 0);
    uint32_t period_ns = options->sample_hz ? (uint32_t)(NS_PER_S / options->sample_hz) : 0;
    if (session->takes_timer_samples) {
        settings.timer_period_ns = period_ns;
    } else if (period_ns) {
        settings.script_period_ns = period_ns;
        settings.flags |= WIRE_NAMES_ROUTINES;
    }
    clock_calibrate(&session->clock);
    return shared_create(&session->shared, settings, options->buffer_bytes, &session->clock, error);
}

// Without the kernel's samples the rest is still worth having. `why_not` says what is missing.
static void start_sampler(struct session *session, struct error *why_not) {
    const struct session_options *options = session->options;
    struct sampler_options sampling = {.pid = session->pid,
                                       .attach =
                                           session->attached_command ? &options->attach : NULL,
                                       .hz = options->sample_hz,
                                       .events = &options->events,
                                       .waits = options->waits,
                                       .locks = options->locks,
                                       .faults = options->memory,
                                       .cgroup = session->cgroup,
                                       .etw = options->etw,
                                       .origin_ns = session->clock.origin_ns,
                                       .writer = session->writer,
                                       .tasks = session->tasks,
                                       .stacks = session->stacks,
                                       .sampled = session->sampled,
                                       .calls = &session->shared.memory->calls};
    if (!options->sample_hz || (session->sampler = sampler_start(&sampling, why_not)))
        return;
    struct error cause = *why_not;
    if (session->takes_timer_samples)
        error_set(why_not, "no %scontext switches, and samples only by timer, since %.900s",
                  options->events.counter_count ? "counters, no " : "", cause.message);
    trace_writer_note(session->writer, "%s", why_not->message);
}

static bool start_sources(struct session *session, struct error *why_unsampled,
                          struct error *error) {
    call_request_share(&session->options->calls, &session->shared.memory->calls);
    session->stacks = stacks_create(session->writer);
    if (session->options->sample_hz)
        session->sampled = sampled_time_create(session->writer, session->stacks);
    uint32_t event_sites = event_request_write_sites(&session->options->events, session->writer);
    start_sampler(session, why_unsampled);
    if (!session->sampler && *session->options->events.sampled.name)
        return error_set(error, "--sample-event: %.900s", why_unsampled->message);
    if (session->options->heap || session->options->probes.wire.rule_count ||
        session->options->calls.wire.rule_count ||
        (session->options->locks && session->attached_command))
        session->patcher = patcher_create(&(struct patcher_options){
            stacks_modules(session->stacks), session->tasks, session->shared.settings.recording,
            session->options->heap, session->options->locks, &session->options->probes,
            &session->options->calls, &session->shared.memory->calls});
    describe_recording(session);
    session->drain = drain_start(
        &(struct drain_options){
            .shared = &session->shared,
            .taken_sites = event_sites,
            .clock = session->clock,
            .writer = session->writer,
            .tasks = session->tasks,
            .stacks = session->stacks,
            .sampled = session->sampled,
            .sampler = session->sampler,
            .flight = session->flight,
            .patcher = session->patcher,
            .functions = &session->options->functions,
            .counts_resident_memory = session->options->heap,
            .is_frugal = session->options->flight.every_ns,
            .splits_resident_memory = session->options->memory,
            .expects_events = call_request_needs_hooks(&session->options->calls) ||
                              (session->options->heap && !session->options->heap_sample_bytes)},
        error);
    return session->drain != NULL;
}

static bool start(struct session *session, struct error *error) {
    struct error why_unsampled = {""};
    return tracee_find(session, error) && share_memory(session, error) &&
           tracee_prepare(session, error) && open_trace(session, error) &&
           start_sources(session, &why_unsampled, error) &&
           tracee_start(session, &why_unsampled, error);
}

static bool end_flight(struct session *session, int64_t end_ns, struct error *error) {
    struct session_result *result = session->result;
    bool is_saved =
        !result->has_run || flight_finish(session->flight, end_ns, result->was_killed, error);
    session_tell_of_saves(session);
    result->path = flight_last_path(session->flight);
    flight_destroy(session->flight);
    return is_saved;
}

static bool close_output(struct session *session, struct error *error) {
    struct output_fate fate;
    bool is_there = output_close(session->output, &fate, error);
    if (is_there && fate.notice)
        session_notice(session, "%s", fate.notice);
    free(fate.notice);
    session->result->path = fate.path;
    return is_there;
}

// Takes down whatever was set up.
static bool finish(struct session *session, struct error *error) {
    struct session_result *result = session->result;
    tracee_close(session);
    struct yields yields = {0};
    if (session->drain)
        yields.drained = drain_finish(session->drain);
    result->totals.zones = yields.drained.zones;
    result->stalled_ns = (int64_t)min_u64(yields.drained.stalled_ns, INT64_MAX);
    session->drain = NULL;
    // Closing the kernel's events takes long, and nothing is known of that time.
    int64_t end_ns = clock_now_ns(&session->clock);
    if (session->sampler)
        sampler_finish(session->sampler);
    if (session->sampled)
        yields.sampled_ns = sampled_time_finish(session->sampled);
    if (session->stacks && session->attached_command)
        generated_notes_write_attached(stacks_modules(session->stacks), session->writer);
    if (session->stacks)
        stacks_finish(session->stacks);
    tracee_finish(session);
    if (!session->writer)
        return true;
    result->tasks = tasks_destroy(session->tasks);
    if (result->has_run)
        gaps_report(session, &yields, end_ns);
    trace_writer_flush(session->writer);
    result->totals = session_progress(session);
    result->totals.elapsed_ns = end_ns;
    bool is_whole = !session->flight || end_flight(session, end_ns, error);
    is_whole &= trace_writer_close(session->writer, end_ns, error);
    result->is_cut_short = !is_whole && result->has_run && session->output;
    struct error ignored;
    return (!session->output || close_output(session, is_whole ? error : &ignored)) && is_whole;
}

bool session_run(const struct session_options *options, struct session_result *result,
                 struct error *error) {
    *result = (struct session_result){0};
    struct session session = {.options = options, .result = result};
    clock_start(&session.clock);
    bool has_started = start(&session, error);
    if (has_started)
        supervise(&session);
    struct error ignored;
    bool has_finished = finish(&session, has_started ? error : &ignored);
    patcher_destroy(session.patcher);
    return has_finished && has_started;
}
