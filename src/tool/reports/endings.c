// The summary's account of the processes.
#include "analysis/endings.h"
#include "analysis/calls/call_text.h"
#include "base/numbers.h"
#include "patterns/glob.h"
#include "reports/report.h"
#include "trace/deaths.h"

#include <string.h>

enum {
    USUAL_PROCESSES = 8,
    USUAL_LAST_MOMENTS = 3,
    USUAL_THREADS = 8,
    USUAL_UNTRACED = 5,
    SHOWN_ZONES = 8, // of one thread, the innermost
    COMMAND_WIDTH = 60,
};

static const char *text_of_ending(struct report *report, const struct trace_process *process) {
    if (trace_info(report->trace, "imported", 0))
        return "not in the file";
    switch ((enum trace_ending)process->ending) {
    case TRACE_STILL_RUNNING:
        return "still running";
    case TRACE_EXITED:
        if (trace_exception_name(process))
            return text_of(report, "crashed: %s (0x%X)", trace_exception_name(process),
                           process->status);
        return text_of(report, process->status >> 31 ? "exited with 0x%X" : "exited with %u",
                       process->status);
    case TRACE_KILLED:
        return text_of(report, "killed by %s", signal_name(process->status).text);
    case TRACE_REPLACED:
        return "called exec";
    case TRACE_ENDED_UNSEEN:
        break;
    }
    return "ended, status unknown";
}

const char *short_command(const struct trace_process *process) {
    if (*process->command == '\'') // as a title is
        return process->command;
    const char *slash = memrchr(process->command, '/', strcspn(process->command, " "));
    return slash ? slash + 1 : process->command;
}

static void put_process(struct report *report, const struct ending *ending) {
    const struct trace_process *process = ending->process;
    struct quantity signal = signal_name(process->status);
    PUT_ROW(report, value_integer(process->id), value_integer(process->pid),
            value_text(ending_name(process)), value_text(text_of_ending(report, process)),
            ending_exit_code(process), ending_signal(process),
            value_text(process->ending == TRACE_KILLED ? signal.text : NULL),
            value_integer(process->start_ns), value_integer(process->end_ns - process->start_ns),
            value_integer(ending->thread_count), value_text(process->command),
            value_text(short_command(process)), value_unless_empty(process->untraced));
}

// The rows that were left out are the least alarming ones, and are counted by kind.
static void put_other_processes(struct report *report, const struct endings *endings,
                                size_t shown) {
    static const char *const kinds[] = {
        [ENDED_BY_SIGNAL] = "killed",        [ENDED_UNSEEN] = "of unknown status",
        [ENDED_FAILING] = "failed",          [ENDED_NOT_YET] = "still running",
        [ENDED_IN_ZONE] = "ended in a zone", [ENDED_WELL] = "ended well"};
    size_t counts[COUNT_OF(kinds)] = {0};
    for (size_t i = shown; i < endings->processes.count; i++)
        counts[endings->processes.items[i].rank]++;
    const char *line = NULL;
    for (size_t rank = 0; rank < COUNT_OF(kinds); rank++)
        if (counts[rank])
            line = text_of(report, "%s%s%s %s", line ? line : "", line ? ", " : "",
                           format_count(counts[rank]).text, kinds[rank]);
    if (line)
        document_line(report->out, TONE_FAINT, "… and %s more (--top N): %s",
                      format_count(endings->processes.count - shown).text, line);
}

// An image that called exec goes on as the next, and so does its thread.
static size_t count_execs(const struct endings *endings) {
    size_t count = 0;
    ARRAY_EACH (ending, &endings->processes)
        count += ending->process->ending == TRACE_REPLACED && ending->thread_count;
    return count;
}

static void put_processes(struct report *report, const struct endings *endings) {
    static const struct column columns[] = {
        {.key = "process"},
        {"pid", "pid", .style = STYLE_PLAIN},
        {.key = "ending"},
        {.heading = "ending"},
        {.key = "exit_code"},
        {.key = "signal"},
        {.key = "signal_name"},
        {"start_ns", "started", .style = STYLE_DURATION, .spare = 2},
        {"dur_ns", "ran", .style = STYLE_DURATION},
        {"threads", "threads", .style = STYLE_COUNT, .spare = 1},
        {.key = "command"},
        {NULL, "command", .widest = 100},
        {.key = "untraced"},
    };
    size_t count = endings->processes.count;
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_PROCESSES));
    size_t execs = count_execs(endings);
    execs -= execs == count && count; // a filter has left out what followed
    put_field(report, "threads", value_count(endings->thread_count - execs));
    if (count)
        document_heading(report->out, TONE_STRONG, "Processes", "%s, with %s",
                         format_count(count - execs).text,
                         text_of_count(report, endings->thread_count - execs, "thread"));
    BEGIN_TABLE(report, "processes", columns);
    for (size_t i = 0; i < shown; i++)
        put_process(report, &endings->processes.items[i]);
    document_end_table(report->out);
    put_other_processes(report, endings, shown);
}

static void put_open_stack(struct report *report, const struct open_stack *stack) {
    size_t shown = min_u64(stack->count, all_unless_text(report, SHOWN_ZONES));
    size_t hidden = stack->count - shown;
    for (size_t i = 0; i < shown; i++) {
        const struct open_zone *zone = &stack->zones[hidden + i];
        const struct trace_site *site = trace_site(report->trace, zone->site);
        const char *lead = i || !hidden
                               ? text_of(report, "%*s", (int)min_u64(i, SHOWN_ZONES) * 2, "")
                               : text_of(report, "… (%zu more) ", hidden);
        PUT_ROW(report, value_integer(zone->thread),
                value_text(i ? NULL : text_of_thread(report, zone->thread)),
                value_integer(zone->depth), value_text(site->name),
                value_text(text_of(report, "%s%s", lead, site->name)),
                value_integer(zone->start_ns), value_integer(zone->dur_ns),
                value_text(text_of_source(report, site->file, site->line)), value_text(zone->text));
    }
}

static void put_open_zones(struct report *report, const struct ending *ending) {
    static const struct column columns[] = {
        {.key = "thread"},
        {.heading = "thread"},
        {.key = "depth"},
        {.key = "name"},
        {NULL, "open zones", .widest = NAME_WIDTH},
        {.key = "start_ns"},
        {"dur_ns", "open for", .style = STYLE_DURATION},
        {NULL, "", .style = STYLE_DETAIL, .hide_if_blank = true, .spare = 2},
        {"text", "", .style = STYLE_DETAIL, .hide_if_blank = true, .spare = 1, .widest = 80},
    };
    size_t count = ending->open_stacks.count;
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_THREADS));
    BEGIN_TABLE(report, "open_zones", columns);
    for (size_t i = 0; i < shown; i++)
        put_open_stack(report, &ending->open_stacks.items[i]);
    document_end_table(report->out);
    if (shown < count)
        document_line(report->out, TONE_FAINT, "… and %s with open zones (--top N)",
                      text_of_count(report, count - shown, "more thread"));
}

static void put_messages(struct report *report, const struct ending *ending) {
    static const struct column columns[] = {
        {.key = "thread"},
        {.heading = "thread"},
        {"time_ns", "at", .style = STYLE_DURATION},
        {"text", "last messages", .widest = NAME_WIDTH},
    };
    BEGIN_TABLE(report, "messages", columns);
    ARRAY_EACH (message, &ending->messages)
        PUT_ROW(report, value_integer(message->thread),
                value_text(text_of_thread(report, message->thread)),
                value_integer(message->time_ns), value_text(message->text));
    document_end_table(report->out);
}

static void put_call(struct report *report, const struct last_event *event, bool has_returned) {
    struct trace_call call = last_event_as_call(event);
    char arguments_text[CALL_TEXT_BYTES], result_text[CALL_TEXT_BYTES];
    struct value arguments = call_arguments_text(report->trace, &call, arguments_text);
    PUT_ROW(report, value_integer(call.thread), value_text(text_of_thread(report, call.thread)),
            value_integer(call.time_ns), value_integer(call.dur_ns), value_boolean(has_returned),
            value_text(has_returned ? NULL : "did not return"),
            value_text(trace_site(report->trace, call.site)->name), arguments,
            has_returned ? call_result(report->trace, &call, result_text) : value_null());
}

static void put_calls(struct report *report, const struct ending *ending) {
    static const struct column columns[] = {
        {.key = "thread"},
        {.heading = "thread"},
        {"start_ns", "at", .style = STYLE_DURATION},
        {.key = "dur_ns"},
        {.key = "ended"},
        {NULL, "", .hide_if_blank = true},
        {"name", "last calls", .widest = NAME_WIDTH},
        {"args", "", .style = STYLE_DETAIL, .hide_if_blank = true, .widest = 160},
        {.key = "result"},
    };
    BEGIN_TABLE(report, "calls", columns);
    ARRAY_EACH (call, &ending->calls)
        put_call(report, call, true);
    ARRAY_EACH (call, &ending->open_calls)
        put_call(report, call, false);
    document_end_table(report->out);
}

static bool has_calls(const struct ending *ending) {
    return ending->calls.count || ending->open_calls.count;
}

static void put_last_moment(struct report *report, const struct ending *ending) {
    const struct trace_process *process = ending->process;
    document_heading(
        report->out, ending->rank == ENDED_BY_SIGNAL ? TONE_ALARM : TONE_WARNING,
        text_of(report, "Process %u %s", process->pid, text_of_ending(report, process)),
        "at %s: %s", format_duration(process->end_ns).text,
        text_cut_to(report, short_command(process), COMMAND_WIDTH));
    document_begin_object(report->out, NULL);
    put_field(report, "process", value_integer(process->id));
    put_field(report, "pid", value_integer(process->pid));
    put_open_zones(report, ending);
    if (ending->open_stacks.count && ending->messages.count)
        document_line(report->out, TONE_PLAIN, "%s", "");
    put_messages(report, ending);
    if ((ending->open_stacks.count || ending->messages.count) && has_calls(ending))
        document_line(report->out, TONE_PLAIN, "%s", "");
    put_calls(report, ending);
    document_end(report->out);
}

static void put_last_moments(struct report *report, const struct endings *endings) {
    size_t room = rows_to_show(report, SIZE_MAX, all_unless_text(report, USUAL_LAST_MOMENTS));
    size_t count = 0;
    document_begin_list(report->out, "last_moments");
    ARRAY_EACH (ending, &endings->processes)
        if ((ending->open_stacks.count || ending->messages.count || has_calls(ending)) &&
            count++ < room)
            put_last_moment(report, ending);
    document_end(report->out);
    if (count > room)
        document_line(report->out, TONE_FAINT, "… and the last moments of %s (--top N)",
                      text_of_count(report, count - room, "more process"));
}

// Only text needs this: the other formats have each process's reason in its row.
static void put_untraced(struct report *report, const struct endings *endings) {
    size_t room = rows_to_show(report, SIZE_MAX, USUAL_UNTRACED), count = 0;
    ARRAY_EACH (ending, &endings->processes) {
        const struct trace_process *process = ending->process;
        if (!*process->untraced || count++ >= room)
            continue;
        if (count == 1)
            document_heading(report->out, TONE_WARNING, "Not traced",
                             "weft's runtime could not be loaded into these");
        document_line(report->out, TONE_PLAIN, "%s (%u): %s",
                      text_cut_to(report, short_command(process), COMMAND_WIDTH), process->pid,
                      text_cut_to(report, process->untraced, NAME_WIDTH));
    }
    put_rest(report, count, room);
}

enum { FEWEST_COMMANDS = 10 }; // of a build or a script

static bool has_crashed(const struct trace_process *process) {
    return process->ending == TRACE_KILLED
               ? glob_list_matches("SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT SIGTRAP SIGSYS",
                                   signal_name(process->status).text)
               : process->ending == TRACE_EXITED && trace_exception_name(process);
}

void put_endings(struct report *report, struct call_stats *calls) {
    struct endings endings = endings_compute(report->trace, &report->filter, calls);
    put_processes(report, &endings);
    ARRAY_EACH (ending, &endings.processes)
        if (has_crashed(ending->process) && report->finding.rank < FOUND_CRASH)
            offer_finding(report, (struct finding){FOUND_CRASH, .command = "view"},
                          "At %s, process %u %s%s.", format_duration(ending->process->end_ns).text,
                          ending->process->pid,
                          ending->process->ending == TRACE_KILLED ? "was " : "",
                          text_of_ending(report, ending->process));
    if (count_execs(&endings) >= FEWEST_COMMANDS && trace_has_waits(report->trace) &&
        !trace_info(report->trace, "attached", 0))
        offer_finding(report, (struct finding){FOUND_COMMANDS, .command = "why"},
                      "It ran %s, so its time is decided by those on the critical path.",
                      text_of_count(report, count_execs(&endings), "command"));
    put_last_moments(report, &endings);
    put_untraced(report, &endings);
    endings_free(&endings);
}
