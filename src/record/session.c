#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/launch/signals.h"
#include "record/output.h"
#include "record/sampler.h"
#include "record/session_state.h"
#include "record/stacks.h"
#include "record/tasks/command.h"
#include "record/tasks/untraced.h"
#include "trace/heap_writer.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void session_notice(const struct session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);
    session->options->observer.notice(session->options->observer.context, line);
    free(line);
}

void session_tell_of_saves(const struct session *session) {
    for (char *line; session->flight && (line = flight_take_news(session->flight)); free(line))
        session_notice(session, "%s", line);
}

struct session_progress session_progress(struct session *session) {
    return (struct session_progress){
        .elapsed_ns = clock_now_ns(&session->clock),
        .zones = session->drain ? drain_zone_count(session->drain) : session->result->totals.zones,
        .samples = trace_writer_row_count(session->writer, TRACE_SAMPLES),
        .allocations = heap_allocations_written(session->writer),
        .calls = trace_writer_row_count(session->writer, TRACE_CALLS),
        .bytes =
            session->flight ? flight_size(session->flight) : trace_writer_size(session->writer),
        .has_losses = trace_writer_row_count(session->writer, TRACE_LOSSES) != 0,
    };
}

// Otherwise the trace might get descriptor 2, and with it the recorder's messages.
static void fill_closed_standard_descriptors(void) {
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

// The other ends of those pipes must see the program close them.
static void leave_input_and_output_to_the_program(void) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

// Takes over `value`.
static void add_fact(struct session *session, const char *key, char *value) {
    trace_writer_add(session->writer, TRACE_INFO, &(struct trace_info){key, value});
    free(value);
}

static void describe_recording(struct session *session) {
    char started[32];
    struct tm fields;
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &fields));
    struct utsname system;
    uname(&system);
    add_fact(session, "command",
             session->target.pid ? string_copy(session->target.command)
                                 : command_of_arguments(session->options->argv));
    if (session->target.pid)
        add_fact(session, "attached", string_format("%u", session->target.pid));
    add_fact(session, "started", string_copy(started));
    add_fact(session, "version", string_copy(WEFT_VERSION));
    add_fact(session, "system",
             string_format("%s %s %s", system.sysname, system.release, system.machine));
    add_fact(session, "cpus", string_format("%ld", sysconf(_SC_NPROCESSORS_ONLN)));
    if (session->options->heap)
        add_fact(session, "heap", string_copy("1"));
    if (session->options->locks)
        add_fact(session, "locks", string_copy("1"));
    if (session->sampler || session->takes_timer_samples)
        add_fact(session, "sample_hz", string_format("%u", session->options->sample_hz));
}

static bool open_trace(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    FILE *file = NULL;
    if (!options->flight.bytes && !(session->output = output_open(options->output, &file, error)))
        return false;
    session->writer = trace_writer_open(file, options->output);
    session->tasks = tasks_create(session->writer, &session->clock);
    return file || (session->flight =
                        flight_create(&options->flight, options->output, session->writer, error));
}

static void choose_stand_ins(struct session *session) {
    enum sampler_reach reach = session->options->sample_hz ? sampler_probe() : SAMPLER_KERNEL;
    session->takes_timer_samples = reach == SAMPLER_DENIED;
    session->takes_call_stacks = session->options->waits && reach != SAMPLER_KERNEL;
}

static bool share_memory(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    struct wire_settings settings = {.flags = (options->drops_when_full ? WIRE_DROP_WHEN_FULL : 0) |
                                              (options->takes_all_stacks ? WIRE_ALL_STACKS : 0),
                                     .heap_sample_bytes = options->heap_sample_bytes};
    if (session->takes_timer_samples)
        settings.timer_period_ns = NS_PER_S / options->sample_hz;
    clock_calibrate(&session->clock);
    if (!shared_create(&session->shared, settings, options->buffer_bytes, &session->clock, error))
        return false;
    int own_network = options->pid ? target_enter_network(&session->target) : -1;
    bool is_open = door_open(&session->door, &session->shared, error);
    target_leave_network(own_network);
    return is_open;
}

static char *preload_libraries(const struct session *session) {
    const char *names[8] = {"core"}, **next = names + 1;
    if (session->options->heap)
        *next++ = "heap";
    if (session->options->locks)
        *next++ = "locks";
    if (session->takes_call_stacks)
        *next++ = "waits";
    if (session->takes_timer_samples)
        *next++ = "timer";
    if (call_request_needs_hooks(&session->options->calls))
        *next++ = "calls";
    return preload_entry(&session->preload, names);
}

void session_say_and_note(void *context, const char *line) {
    struct session *session = context;
    session_notice(session, "%s", line);
    trace_writer_note(session->writer, "%s", line);
}

static void warn_if_out_of_reach(struct session *session, bool is_wanted, const char *what) {
    const char *program = session->options->argv[0];
    const char *reason = is_wanted ? untraced_reason_in_file(program) : NULL;
    if (!reason)
        return;
    char *line = string_format("%s of %s: %s", what, program, reason);
    session_say_and_note(session, line);
    free(line);
}

static bool fork_child(struct session *session, const struct inheritance *inheritance,
                       struct error *error) {
    const char *sanitizer = getenv("ASAN_OPTIONS");
    char *additions[] = {
        door_invitation(&session->door),
        preload_libraries(session),
        // See hooks/linux/sanitizers.c.
        string_format("ASAN_OPTIONS=%s%sverify_asan_link_order=0", sanitizer ? sanitizer : "",
                      sanitizer ? ":" : ""),
        NULL,
    };
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool is_forked =
        child_fork(&session->child, session->options->argv, additions, inheritance, error);
    for (char **addition = additions; *addition; addition++)
        free(*addition);
    return is_forked;
}

// Without the kernel's samples the rest is still worth having. `why_not` says what is missing.
static void start_sampler(struct session *session, struct error *why_not) {
    const struct session_options *options = session->options;
    struct sampler_options sampling = {.pid = options->pid ? options->pid
                                                           : (uint32_t)session->child.pid,
                                       .is_running = options->pid != 0,
                                       .hz = options->sample_hz,
                                       .waits = options->waits,
                                       .origin_ns = session->clock.origin_ns,
                                       .writer = session->writer,
                                       .tasks = session->tasks,
                                       .stacks = session->stacks,
                                       .calls = &session->shared.memory->calls};
    if (!options->sample_hz || (session->sampler = sampler_start(&sampling, why_not)))
        return;
    struct error cause = *why_not;
    if (session->takes_timer_samples)
        error_set(why_not, "no context switches, and samples only by timer, since %.900s",
                  cause.message);
    trace_writer_note(session->writer, "%s", why_not->message);
}

static bool start_sources(struct session *session, struct error *why_unsampled,
                          struct error *error) {
    call_request_share(&session->options->calls, &session->shared.memory->calls);
    session->stacks = stacks_create(session->writer);
    start_sampler(session, why_unsampled);
    describe_recording(session);
    session->drain = drain_start(
        &(struct drain_options){
            .shared = &session->shared,
            .clock = session->clock,
            .writer = session->writer,
            .tasks = session->tasks,
            .stacks = session->stacks,
            .sampler = session->sampler,
            .flight = session->flight,
            .functions = &session->options->functions,
            .counts_resident_memory = session->options->heap,
            .expects_events = call_request_needs_hooks(&session->options->calls) ||
                              (session->options->heap && !session->options->heap_sample_bytes)},
        error);
    return session->drain != NULL;
}

static void commit(struct session *session, const struct error *why_unsampled) {
    session->result->has_run = true;
    if (session->output)
        output_commit(session->output);
    leave_input_and_output_to_the_program();
    if (*why_unsampled->message)
        session_notice(session, "%s", why_unsampled->message);
}

static bool start_program(struct session *session, struct error *error) {
    char *const *argv = session->options->argv;
    struct error why_unsampled = {""};
    if (!start_sources(session, &why_unsampled, error)) {
        child_cancel(&session->child);
        return false;
    }
    tasks_launched(session->tasks, (uint32_t)session->child.pid, argv[0], argv,
                   clock_now_ns(&session->clock));
    if ((session->result->exec_failure = child_release(&session->child)))
        return error_set(error, "cannot run %s: %s", argv[0],
                         strerror(session->result->exec_failure));
    commit(session, &why_unsampled);
    warn_if_out_of_reach(session, session->options->heap, "--heap cannot see the allocations");
    warn_if_out_of_reach(session, call_request_needs_hooks(&session->options->calls),
                         "cannot see the library calls");
    return true;
}

static bool launch(struct session *session, const struct inheritance *inheritance,
                   struct error *error) {
    choose_stand_ins(session);
    return open_trace(session, error) && preload_find(&session->preload, error) &&
           share_memory(session, error) && fork_child(session, inheritance, error) &&
           start_program(session, error);
}

static bool attach(struct session *session, struct error *error) {
    struct error why_unsampled = {""};
    if (!target_open(&session->target, session->options->pid, error) ||
        !open_trace(session, error) || !share_memory(session, error) ||
        !start_sources(session, &why_unsampled, error) ||
        !attaching_start(session, &why_unsampled, error))
        return false;
    commit(session, &why_unsampled);
    return true;
}

static bool land(struct session *session, int64_t end_ns, struct error *error) {
    struct session_result *result = session->result;
    bool is_saved = !result->has_run ||
                    flight_finish(session->flight, end_ns, WIFSIGNALED(result->wait_status), error);
    session_tell_of_saves(session);
    result->last_saved = flight_last_path(session->flight);
    flight_destroy(session->flight);
    return is_saved;
}

// Takes down whatever was set up.
static bool finish(struct session *session, struct error *error) {
    struct session_result *result = session->result;
    door_close(&session->door);
    if (session->drain)
        result->totals.zones = drain_finish(session->drain);
    session->drain = NULL;
    if (session->sampler)
        sampler_finish(session->sampler);
    int64_t end_ns = clock_now_ns(&session->clock);
    if (session->stacks)
        stacks_finish(session->stacks);
    attaching_finish(session);
    preload_release(&session->preload, session->has_survivors);
    if (!session->writer)
        return true;
    if (result->has_run)
        call_request_conclude(&session->options->calls, &session->shared.memory->calls,
                              session->writer, end_ns, session_say_and_note, session);
    result->tasks = tasks_destroy(session->tasks);
    trace_writer_flush(session->writer);
    result->totals = session_progress(session);
    result->totals.elapsed_ns = end_ns;
    bool is_whole = !session->flight || land(session, end_ns, error);
    is_whole &= trace_writer_close(session->writer, end_ns, error);
    if (session->output)
        output_close(session->output);
    return is_whole;
}

bool session_run(const struct session_options *options, struct session_result *result,
                 struct error *error) {
    *result = (struct session_result){0};
    struct session session = {.options = options, .result = result, .door.listener = -1};
    struct inheritance inheritance;
    fill_closed_standard_descriptors();
    clock_start(&session.clock);
    bool has_started =
        (session.signals = signals_take_over(&inheritance, error)) >= 0 &&
        (options->pid ? attach(&session, error) : launch(&session, &inheritance, error));
    if (has_started)
        supervise(&session);
    struct error ignored;
    return finish(&session, has_started ? error : &ignored) && has_started;
}
