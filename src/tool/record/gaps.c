#include "record/gaps.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "record/patcher.h"
#include "trace/cpu_remainder.h"
#include "trace/heap_writer.h"

#include <inttypes.h>

static void say(void *context, const char *line) {
    struct session *session = context;
    session->result->has_gaps = true;
    session_say_and_note(session, line);
}

static void say_nothing_came(struct session *session, const char *what, const char *why) {
    char *line = string_format("%s: %s", what, why);
    say(session, line);
    free(line);
}

static bool has_rows(const struct session *session, enum trace_table table) {
    return trace_writer_row_count(session->writer, table);
}

static bool has_lost_cpu_time(const struct session *session) {
    static const char *const kinds[] = {"samples", "sampling pauses", "scheduler records",
                                        "kernel records"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (trace_writer_has_lost(session->writer, kinds[i]))
            return true;
    return false;
}

static void check_cpu_time(struct session *session, int64_t sampled_ns) {
    enum { NOTABLE_PERIODS = 20, NOTABLE_SHARE = 10 };
    int64_t cpu_ns = session->result->cpu_ns, missing_ns = cpu_ns - sampled_ns;
    if (cpu_ns <= 0 || !(session->sampler || session->takes_timer_samples) ||
        *session->options->events.sampled.name)
        return;
    char figure[24];
    snprintf(figure, sizeof figure, "%" PRId64, cpu_ns);
    if (!session->flight)
        trace_writer_add(session->writer, TRACE_INFO, &(struct trace_info){CPU_TIME_KEY, figure});
    if (missing_ns < cpu_ns / NOTABLE_SHARE ||
        missing_ns < NOTABLE_PERIODS * (NS_PER_S / session->options->sample_hz))
        return;
    char *what = string_format("%s of the %s of CPU time that the kernel counted has no samples",
                               format_duration(missing_ns).text, format_duration(cpu_ns).text);
    say_nothing_came(
        session, what,
        has_lost_cpu_time(session) ? "records were lost"
        : !session->sampler ? "a timer samples only programs that weft can enter, up to their exec"
        : session->result->tasks.untraced
            ? "the kernel hides a setuid program, and the time in which it frees a process"
            : "the kernel hides the time in which it frees a thread or a process");
    free(what);
}

static void check_hooks(struct session *session) {
    const struct session_options *options = session->options;
    bool is_told_of_calls = session->result->has_gaps;
    const char *unentered = session->result->tasks.untraced
                                ? "weft could not enter a process, and the summary says why"
                                : NULL;
    // The user is told of those processes anyway.
    session->result->has_gaps |=
        unentered && (options->heap || options->locks || call_request_needs_hooks(&options->calls));
    if (options->heap && !heap_allocations_written(session->writer))
        say_nothing_came(session,
                         options->heap_sample_bytes ? "--heap-sample saw no allocation"
                                                    : "--heap saw no allocation",
                         unentered ? unentered
                         : session->attached_command && !options->heap_sample_bytes
                             ? "no process that could be patched made one meanwhile"
                         : options->heap_sample_bytes
                             ? "too few bytes for one sample, or none by malloc"
                             : "nothing called an allocator that weft could see");
    if (options->locks && !has_rows(session, TRACE_LOCK_WAITS) && !has_rows(session, TRACE_WAKES))
        say_nothing_came(session, "--locks saw no wait",
                         unentered ? unentered
                         : options->waits
                             ? "none of the system's own locks was contended"
                             : "none of the system's own locks was contended; --waits shows "
                               "other kinds of lock");
    if (options->calls.wire.rule_count && !has_rows(session, TRACE_CALLS) && !is_told_of_calls)
        say_nothing_came(session, "--calls saw no call", "what it matched was never called");
    if (options->probes.wire.rule_count && !has_rows(session, TRACE_CALLS) && !is_told_of_calls)
        say_nothing_came(session, "--probe saw no call",
                         "what it matched was never called, or the summary's notes say why");
    if (options->calls.wire.flags & WIRE_CALLS_GPU && !options->calls.may_lack_graphics &&
        has_rows(session, TRACE_CALLS) && !has_rows(session, TRACE_GPU_ZONES))
        say_nothing_came(session, "--gpu has no times",
                         "nothing was drawn, or the driver has no timer queries");
}

static void check_marks(struct session *session, struct drain_totals drained) {
    const struct session_options *options = session->options;
    if (function_filter_is_set(&options->functions) && !drained.functions_kept)
        say_nothing_came(session, "--functions saw no function",
                         drained.functions ? "none of those that ran matches"
                                           : "build with -finstrument-functions, and link weft");
    if (options->takes_all_stacks && !drained.zones && !has_rows(session, TRACE_MESSAGES))
        say_nothing_came(session, "--stacks took no stack", "there was no zone and no message");
}

static void check_kernel(struct session *session, struct drain_totals drained) {
    if (session->options->waits && !has_rows(session, TRACE_WAITS))
        say_nothing_came(session, "--waits saw no wait",
                         session->options->etw ? "the kernel logger gave no context switch"
                         : session->sampler
                             ? "no thread left its CPU"
                             : "no call of libc's blocked, and the kernel's switches "
                               "are not recorded");
    if (session->attached_command && (session->sampler || !session->patcher) && !drained.zones &&
        !has_rows(session, TRACE_SAMPLES))
        say_nothing_came(session, "no samples and no zones",
                         session->options->attach.omits_children
                             ? "the process hardly ran, and --no-children left out any workers"
                             : "the processes hardly ran meanwhile");
}

void gaps_report(struct session *session, const struct yields *yields, int64_t end_ns) {
    call_request_conclude(&session->options->calls, &session->shared.memory->calls, session->writer,
                          end_ns, say, session);
    if (session->patcher)
        patcher_explain_probes(session->patcher, say, session);
    check_hooks(session);
    check_marks(session, yields->drained);
    check_kernel(session, yields->drained);
    check_cpu_time(session, yields->sampled_ns);
}
