// What blocked threads waited for, in the summary and beside the recorded locks.
#include "analysis/waits/wait_causes.h"

#include "reports/report.h"

enum { USUAL_CAUSES = 5 };

const char *text_of_blocking_call(struct report *report, const struct blocking_call *call) {
    if (call->telling_caller == call->caller || !document_is_text(report->out))
        return text_of_callers(report, call->name, call->caller);
    bool has_call = call->name && !call->is_known_lock;
    return text_of_callers(report, has_call ? text_of(report, "%s < …", call->name) : NULL,
                           call->telling_caller);
}

void put_wait_causes(struct report *report, const char *key, const struct wait_causes *causes,
                     int64_t all_ns) {
    static const struct column columns[] = {
        {"share", "blocked", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 2},
        {"total_ns", "", .style = STYLE_DURATION},
        {"count", "waits", .style = STYLE_COUNT, .spare = 3},
        {"max_ns", "longest", .style = STYLE_DURATION, .spare = 4},
        {"waiting_for", "waiting for", .hide_if_blank = true},
        {"calls", "mostly in", .widest = NAME_WIDTH},
        {.key = "max_start_ns"},
        {.key = "max_thread"},
    };
    size_t shown = rows_to_show(report, causes->count, USUAL_CAUSES);
    BEGIN_TABLE(report, key, columns);
    for (const struct wait_cause *cause = causes->items; shown && cause < causes->items + shown;
         cause++) {
        struct value share = value_share(cause->cost.weight, all_ns);
        PUT_ROW(report, share, share, value_integer(cause->cost.weight),
                value_count(cause->cost.count), value_integer(cause->longest_ns),
                value_text(cause->call.name || cause->call.caller ? cause->call.purpose
                                                                  : "unknown, maybe idle"),
                value_text(text_of_blocking_call(report, &cause->call)),
                value_integer(cause->longest_start_ns), value_integer(cause->longest_thread));
    }
    document_end_table(report->out);
    put_rest(report, causes->count, shown);
}

// Without stacks the profile would be slow to make, and name no cause.
static bool has_wait_stacks(struct trace *trace) {
    bool has_stacks = trace_info(trace, "waits", 0);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_BLOCKING_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_blocking_call *call; !has_stacks && (call = trace_rows_next(rows));)
        has_stacks = call->stack;
    trace_rows_close(rows);
    return has_stacks && trace_has_waits(trace);
}

// A sleep, or a wait for a condition or for input, may well be what the program means to do.
static void offer_cause(struct report *report, const struct wait_cause *cause, int64_t running_ns) {
    enum { WIDTH = 120 };
    enum awaited awaited = cause->call.awaited;
    bool is_unintended = awaited == AWAITS_LOCK || cause->call.is_in_task ||
                         (awaited <= AWAITS_FUTEX && cause->call.purpose);
    if (cause->cost.weight <= running_ns / 2 || !is_unintended)
        return;
    offer_finding(report,
                  (struct finding){FOUND_BLOCKING,
                                   .command = awaited == AWAITS_OTHER || awaited > AWAITS_FUTEX
                                                  ? "report waits"
                                                  : "report locks"},
                  "Threads ran for %s, and were blocked for %s in %s.",
                  format_duration(running_ns).text, format_duration(cause->cost.weight).text,
                  text_cut_to(report, text_of_blocking_call(report, &cause->call), WIDTH));
}

bool put_waits_summary(struct report *report) {
    struct wait_profile profile = {0};
    if (has_wait_stacks(report->trace))
        profile = wait_profile_compute(report->trace, &report->filter);
    struct wait_causes causes = wait_causes_of(report->trace, &profile);
    bool has_locks = false;
    ARRAY_EACH (cause, &causes)
        has_locks |= cause->call.awaited == AWAITS_LOCK;
    if (causes.total_ns <= profile.total.running_ns / 10)
        causes.count = 0;
    if (causes.count)
        document_heading(report->out, TONE_STRONG, "Blocked", "%s, against %s running and %s idle",
                         format_duration(profile.total.blocked_ns).text,
                         format_duration(profile.total.running_ns).text,
                         format_duration(profile.total.idle_ns).text);
    ARRAY_EACH (cause, &causes)
        offer_cause(report, cause, profile.total.running_ns);
    put_wait_causes(report, "blocked", &causes, profile.total.blocked_ns);
    ARRAY_FREE(&causes);
    wait_profile_free(&profile);
    return has_locks;
}
