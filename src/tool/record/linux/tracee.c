// Starts the program, or attaches to it.
#include "record/tracee.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/attach/target.h"
#include "record/linux/launch/signals.h"
#include "record/linux/patching/running.h"
#include "record/linux/perf/survey.h"
#include "record/linux/tracee_state.h"
#include "record/sampling/sampler.h"
#include "record/tasks/untraced.h"
#include "signal_context.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *session_obstacle(const struct session_options *options) {
    return options->etw ? "only weft.exe has --etw: on Linux the kernel's records need no option"
                        : NULL;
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

// A newer kernel lets CPU timers expire on the way back to user mode, and not at the tick itself.
static bool timers_interrupt_calls(void) {
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, ARCH_FIRST_LINUX_WITH_LATE_TIMERS) < 0;
}

static void choose_fallbacks(struct session *session) {
    enum sampler_reach reach = session->options->sample_hz ? sampler_probe() : SAMPLER_KERNEL;
    session->takes_timer_samples = reach == SAMPLER_DENIED;
    if (reach == SAMPLER_KERNEL)
        session->hook_flags = WIRE_SAMPLES_KERNEL | WIRE_KERNEL_HAS_STACKS;
    session->hook_flags |= (timers_interrupt_calls() ? WIRE_TIMERS_INTERRUPT : 0) |
                           (session->options->waits ? WIRE_RECORDS_WAITS : 0) |
                           (session->options->locks ? WIRE_RECORDS_LOCKS : 0);
}

bool tracee_find(struct session *session, struct error *error) {
    struct tracee *tracee = session->tracee = memory_zeroed(1, sizeof *tracee);
    tracee->join_socket.listener = tracee->awaited = -1;
    fill_closed_standard_descriptors();
    if ((tracee->signals = signals_take_over(&tracee->inheritance, error)) < 0)
        return false;
    if (attach_request_is_made(&session->options->attach))
        return attaching_find(session, error);
    choose_fallbacks(session);
    return preload_find(&tracee->preload, error);
}

static char *preload_libraries(const struct session *session) {
    const char *names[8] = {"core"}, **next = names + 1;
    if (session->options->heap)
        *next++ = "heap";
    if (session->options->locks)
        *next++ = "locks";
    if (session->options->waits || session->options->locks)
        *next++ = "waits";
    if (call_request_needs_hooks(&session->options->calls))
        *next++ = "calls";
    return preload_entry(&session->tracee->preload, names);
}

static void warn_if_out_of_reach(struct session *session, bool is_wanted, const char *what) {
    const char *program =
        is_wanted && !session->attached_command ? session->options->argv[0] : NULL;
    const char *reason = program ? untraced_reason_in_file(program) : NULL;
    if (!reason)
        return;
    char *line = string_format("%s of %s: %s", what, program, reason);
    session_say_and_note(session, line);
    free(line);
}

static int64_t cpu_of_ended_children_ns(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static bool fork_child(struct session *session, struct error *error) {
    // A shell that calls exec leaves its own behind.
    session->tracee->cpu_before_ns = cpu_of_ended_children_ns();
    const char *sanitizer = getenv("ASAN_OPTIONS");
    char *additions[] = {
        join_socket_invitation(&session->tracee->join_socket),
        preload_libraries(session),
        // See hooks/linux/sanitizers.c.
        string_format("ASAN_OPTIONS=%s%sverify_asan_link_order=0", sanitizer ? sanitizer : "",
                      sanitizer ? ":" : ""),
        session->options->calls.wire.flags & WIRE_CALLS_VULKAN
            ? preload_vulkan_entry(&session->tracee->preload)
            : NULL,
        NULL,
    };
    session->tracee->inherited = procfs_own_children();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool is_forked = child_fork(&session->tracee->child, session->options->argv, additions,
                                &session->tracee->inheritance, error);
    for (char **addition = additions; *addition; addition++)
        free(*addition);
    session->pid = (uint32_t)session->tracee->child.pid;
    if (is_forked)
        sentinel_start(&session->tracee->sentinel);
    return session->tracee->child_is_held = is_forked;
}

bool tracee_prepare(struct session *session, struct error *error) {
    struct tracee *tracee = session->tracee;
    int own_network = session->pid ? target_enter_network(session->pid) : -1;
    bool is_open = join_socket_open(&tracee->join_socket, &session->shared, error);
    target_leave_network(own_network);
    return is_open && (session->attached_command || fork_child(session, error));
}

static bool release_child(struct session *session, struct error *error) {
    char *const *argv = session->options->argv;
    tasks_launched(session->tasks, session->pid, argv[0], argv, clock_now_ns(&session->clock));
    if (session->options->probes.wire.rule_count && untraced_reason_in_file(argv[0]))
        patcher_probe_program(session->patcher, session->pid, argv[0]);
    session->tracee->child_is_held = false;
    int failure = session->result->exec_failure = child_release(&session->tracee->child);
    return !failure || error_set(error, "cannot run %s: %s", argv[0], strerror(failure));
}

bool tracee_start(struct session *session, const struct error *why_unsampled, struct error *error) {
    const struct session_options *options = session->options;
    if (session->attached_command ? !attaching_start(session, why_unsampled, error)
                                  : !release_child(session, error))
        return false;
    session_commit(session, why_unsampled);
    leave_input_and_output_to_the_program();
    warn_if_out_of_reach(session, options->heap, "--heap cannot see the allocations");
    warn_if_out_of_reach(session, call_request_is_of_libraries(&options->calls),
                         "cannot see the library calls");
    warn_if_out_of_reach(session, options->probes.wire.rule_count, "cannot patch the functions");
    return true;
}

void tracee_look_after(struct session *session) {
    attaching_look_after_if_due(session);
}

void tracee_close(struct session *session) {
    struct tracee *tracee = session->tracee;
    session->result->cpu_ns = (session->attached_command ? process_tree_cpu_ns(&tracee->tree)
                                                         : cpu_of_ended_children_ns()) -
                              tracee->cpu_before_ns;
    invitations_conclude(&tracee->invitations);
    if (session->tracee->child_is_held)
        child_cancel(&session->tracee->child);
    join_socket_close(&session->tracee->join_socket);
}

void tracee_finish(struct session *session) {
    session->result->was_interrupted = session->tracee->group_was_interrupted &&
                                       session->result->was_killed &&
                                       session->result->exit_status % 128 == SIGINT;
    attaching_finish(session);
    ARRAY_FREE(&session->tracee->inherited);
    sentinel_stop(&session->tracee->sentinel);
    preload_release(&session->tracee->preload, session->has_survivors);
    free(session->tracee);
}
