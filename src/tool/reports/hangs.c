// Deadlocks, and what the other threads were still waiting for at the end.
#include "analysis/waits/hangs.h"
#include "reports/report.h"

#include <string.h>

enum { USUAL_DEADLOCKED = 20, USUAL_GROUPS = 8 };

static void put_deadlocked(struct report *report, const struct deadlocked_wait *member) {
    const struct lock_wait *wait = &member->wait;
    const struct trace_symbol *own = stack_own_frame(report->trace, wait->stack);
    const struct trace_symbol place =
        own ? *own : (struct trace_symbol){.function = "", .file = ""};
    PUT_ROW(
        report, value_integer(member->deadlock), value_integer(wait->thread),
        value_text(text_of_thread(report, wait->thread)), value_text(text_of_lock(report, wait)),
        value_count(wait->lock), value_integer(wait->holder),
        value_text(text_of_thread(report, wait->holder)), value_integer(wait->start_ns),
        value_integer(wait->dur_ns), value_text(text_of_callers(report, NULL, wait->stack)),
        value_unless_empty(place.function), value_unless_empty(place.file),
        value_unless_zero(place.line), value_text(text_of_source(report, place.file, place.line)),
        value_unless_zero(wait->stack));
}

static void put_deadlock_table(struct report *report, const struct hangs *hangs) {
    size_t count = hangs->deadlocked.count;
    uint32_t deadlocks = count ? ARRAY_LAST(&hangs->deadlocked)->deadlock : 0;
    const struct column columns[] = {
        {"deadlock", deadlocks > 1 ? "cycle" : NULL, .style = STYLE_PLAIN},
        {.key = "thread"},
        {.heading = "thread"},
        {"name", "waits for", .widest = NAME_WIDTH},
        {.key = "lock"},
        {.key = "holder"},
        {.heading = "held by"},
        {.key = "start_ns"},
        {"dur_ns", "for", .style = STYLE_DURATION, .spare = 1},
        {"calls", "in", .widest = 80},
        {.key = "function"},
        {.key = "file"},
        {.key = "line"},
        {NULL, "line", .style = STYLE_DETAIL, .hide_if_blank = true},
        {.key = "stack"},
    };
    if (count)
        document_heading(report->out, TONE_ALARM, deadlocks > 1 ? "Deadlocks" : "Deadlock", "%s",
                         count == deadlocks
                             ? "a thread waits for a lock that it holds itself"
                             : text_of(report, "%zu threads wait for each other's locks", count));
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_DEADLOCKED));
    BEGIN_TABLE(report, "deadlocks", columns);
    for (size_t i = 0; i < shown; i++)
        put_deadlocked(report, &hangs->deadlocked.items[i]);
    document_end_table(report->out);
    put_rest(report, count, shown);
}

static const char *text_of_awaited(struct report *report, const struct blocked_group *group) {
    static const char *const kinds[AWAITS_MAYBE_WORK + 1] = {[AWAITS_LOCK] = "lock",
                                                             [AWAITS_FUTEX] = "futex",
                                                             [AWAITS_SEMAPHORE] = "semaphore",
                                                             [AWAITS_CONDITION] = "condition",
                                                             [AWAITS_INPUT] = "input",
                                                             [AWAITS_END] = "thread or child",
                                                             [AWAITS_COMPLETION] = "completion"};
    const struct lock_wait *lock = group->lock;
    if (!lock && group->call.awaited == AWAITS_MAYBE_WORK)
        return strstr(group->call.name, "sleep") ? "time" : "input";
    if (!lock && group->call.awaited == AWAITS_CALLER)
        return strstr(group->call.name, "accept") ? "connection" : "signal";
    if (!lock)
        return group->call.purpose ? group->call.purpose : kinds[group->call.awaited];
    const char *name = text_cut_to(report, text_of_lock(report, lock), 60);
    // The hooks may also have forgotten a holder.
    if (!lock->holder && !trace_info(report->trace, "locks", 0))
        return text_of(report, "lock %s, whose holder has ended or is in another process", name);
    return text_of(report, "lock %s, held by %s", name,
                   text_of_thread(report, lock->changed_hands ? 0 : lock->holder));
}

static void put_group(struct report *report, const struct blocked_group *group) {
    const struct trace_symbol *own = stack_own_frame(report->trace, group->call.caller);
    const char *thread = text_of_thread(report, group->thread);
    PUT_ROW(report, value_integer(group->start_ns), value_integer(group->dur_ns),
            value_integer(group->thread), value_count(group->threads),
            value_text(group->threads > 1
                           ? text_of(report, "%s and %u more", thread, group->threads - 1)
                           : thread),
            value_boolean(group->is_idle), value_text(group->is_idle ? "idle" : NULL),
            value_text(text_of_awaited(report, group)),
            value_text(text_of_blocking_call(report, &group->call)),
            value_text(own ? text_of_source(report, own->file, own->line) : NULL),
            value_integer(group->stack));
}

void put_still_waiting(struct report *report, const struct hangs *hangs) {
    static const struct column columns[] = {
        {.key = "start_ns"},
        {"dur_ns", "for", .style = STYLE_DURATION},
        {.key = "thread"},
        {.key = "threads"},
        {.heading = "thread"},
        {.key = "idle"},
        {NULL, "", .style = STYLE_DETAIL, .hide_if_blank = true},
        {"waiting_for", "waiting for", .hide_if_blank = true},
        {"calls", "call, and its callers", .widest = NAME_WIDTH},
        {NULL, "line", .style = STYLE_DETAIL, .hide_if_blank = true, .spare = 1},
        {.key = "stack"},
    };
    size_t count = hangs->groups.count, threads = 0;
    ARRAY_EACH (group, &hangs->groups)
        threads += group->threads;
    if (count)
        document_heading(report->out, TONE_STRONG, "Still waiting", "%s, at the end",
                         text_of_count(report, threads, "thread"));
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_GROUPS));
    BEGIN_TABLE(report, "still_waiting", columns);
    for (size_t i = 0; i < shown; i++)
        put_group(report, &hangs->groups.items[i]);
    document_end_table(report->out);
    put_rest(report, count, shown);
}

// Idle threads are no news in a program that is at work.
static bool is_urgent(struct report *report, const struct hangs *hangs) {
    return (hangs->groups.count && !hangs->groups.items->is_idle) ||
           !trace_row_count(report->trace, TRACE_SAMPLES);
}

void put_deadlocks(struct report *report) {
    struct hangs hangs = hangs_find(report->trace, &report->filter);
    put_deadlock_table(report, &hangs);
    hangs_free(&hangs);
}

bool put_hangs(struct report *report, const struct hangs *hangs) {
    put_deadlock_table(report, hangs);
    if (is_urgent(report, hangs))
        put_still_waiting(report, hangs);
    return is_urgent(report, hangs);
}
