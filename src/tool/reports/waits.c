#include "analysis/own_code.h"
#include "analysis/selection.h"
#include "analysis/waits/wait_profile.h"
#include "base/memory.h"
#include "reports/report.h"

enum { USUAL_PLACES = 15, USUAL_IDLE_PLACES = 5, USUAL_THREADS = 10 };

// The innermost frame of the program's own code; the call's name stands for what lies below.
static struct trace_symbol caller_of(const struct report *report, const struct wait_place *place) {
    const struct trace_symbol *caller = stack_own_frame(report->trace, place->call.caller);
    return caller ? *caller : (struct trace_symbol){.file = ""};
}

static const char *text_of_waiters(struct report *report, const struct wait_place *place) {
    if (place->thread_count == 1)
        return text_of_thread(report, place->longest_thread);
    if (!place->thread_name || !*place->thread_name)
        return text_of_count(report, place->thread_count, "thread");
    return text_of(report, "%s ×%u", text_cut_to(report, place->thread_name, 40),
                   place->thread_count);
}

static void put_place(struct report *report, const struct wait_place *place, const char *calls,
                      int64_t all_ns) {
    struct trace_symbol caller = caller_of(report, place);
    struct value share = value_share(place->cost.weight, all_ns);
    PUT_ROW(report, value_text(place->call.name), value_text(caller.function),
            value_integer(place->cost.weight), share, value_count(place->cost.count),
            value_integer(place->longest_ns), value_integer(place->longest_start_ns),
            value_integer(place->longest_thread), value_count(place->thread_count),
            value_text(text_of_waiters(report, place)), value_text(place->zone),
            value_unless_zero(place->waker),
            value_text(place->waker ? text_of_thread(report, place->waker) : NULL),
            value_text(place->call.purpose), value_text(calls),
            value_text(text_of_source(report, caller.file, caller.line)),
            value_unless_empty(caller.file), value_unless_zero(caller.line),
            value_unless_zero(place->longest_stack));
}

static void put_places(struct report *report, const struct wait_profile *profile, bool idle) {
    static const struct column columns[] = {
        {.key = "call"},
        {.key = "function"},
        {"total_ns", "total", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE, .spare = 4},
        {"count", "waits", .style = STYLE_COUNT, .spare = 3},
        {"max_ns", "longest", .style = STYLE_DURATION, .spare = 3},
        {.key = "max_start_ns"},
        {.key = "max_thread"},
        {.key = "threads"},
        {NULL, "thread", .spare = 1},
        {"zone", "in zone", .widest = NAME_WIDTH, .hide_if_blank = true},
        {.key = "waker"},
        {NULL, "mostly woken by", .hide_if_blank = true, .spare = 2},
        {"waiting_for", "waiting for", .hide_if_blank = true},
        {"calls", "call, and its callers", .widest = NAME_WIDTH, .hide_if_blank = true},
        {NULL, "line", .style = STYLE_DETAIL, .widest = 60, .hide_if_blank = true, .spare = 5},
        {.key = "file"},
        {.key = "line"},
        {.key = "stack"},
    };
    size_t first = idle ? profile->busy_places : 0;
    size_t count = (idle ? profile->places.count : profile->busy_places) - first;
    size_t shown = rows_to_show(report, count,
                                all_unless_text(report, idle ? USUAL_IDLE_PLACES : USUAL_PLACES));
    int64_t all_ns = idle ? profile->total.idle_ns : profile->total.blocked_ns;
    if (count)
        document_heading(report->out, TONE_STRONG, idle ? "Idle" : "Blocked", "%s%s",
                         format_duration(all_ns).text, idle ? ", waiting for something to do" : "");
    BEGIN_TABLE(report, idle ? "idle" : "blocked", columns);
    struct row_text *texts = memory_zeroed(shown + 1, sizeof *texts);
    for (size_t i = 0; i < shown; i++) {
        const struct blocking_call *call = &profile->places.items[first + i].call;
        texts[i] = row_text_of(text_of_blocking_call(report, call), call->caller);
    }
    for (size_t i = 0; i < shown; i++)
        put_place(report, &profile->places.items[first + i],
                  text_told_apart(report, texts, shown, i), all_ns);
    row_texts_free(texts, shown);
    document_end_table(report->out);
    put_rest(report, count, shown);
}

static void put_threads(struct report *report, const struct wait_profile *profile) {
    static const struct column columns[] = {
        {.key = "thread"},
        {.key = "name"},
        {.key = "tid"},
        {"running_ns", "running", .style = STYLE_DURATION},
        {"preempted_ns", "preempted", .style = STYLE_DURATION, .blank_if_zero = true},
        {"blocked_ns", "blocked", .style = STYLE_DURATION, .blank_if_zero = true},
        {"idle_ns", "idle", .style = STYLE_DURATION, .blank_if_zero = true},
        {"waits", "waits", .style = STYLE_COUNT, .spare = 1},
        {"migrations", "CPU changes", .style = STYLE_COUNT, .spare = 2},
        {.heading = "thread"},
    };
    size_t count = profile->threads.count;
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_THREADS));
    struct map threads = {0};
    ARRAY_EACH (row, &profile->threads)
        map_put(&threads, thread_across_execs(report->trace, row->thread), true);
    size_t distinct = threads.count;
    map_free(&threads);
    if (count)
        document_heading(report->out, TONE_STRONG, "By thread", "%s ran for %s, preempted for %s",
                         text_of_count(report, distinct, "thread"),
                         format_duration(profile->total.running_ns).text,
                         format_duration(profile->total.preempted_ns).text);
    BEGIN_TABLE(report, "threads", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct thread_time *time = &profile->threads.items[i];
        const struct trace_thread *thread = trace_thread(report->trace, time->thread);
        PUT_ROW(report, value_integer(time->thread), value_text(thread->name),
                value_integer(thread->tid), value_integer(time->running_ns),
                value_integer(time->preempted_ns), value_integer(time->blocked_ns),
                value_integer(time->idle_ns), value_count(time->waits),
                value_count(time->migrations), value_text(text_of_thread(report, time->thread)));
    }
    document_end_table(report->out);
    put_rest(report, count, shown);
}

void report_waits(struct report *report) {
    struct wait_profile profile = wait_profile_compute(report->trace, &report->filter);
    put_field(report, "running_ns", value_integer(profile.total.running_ns));
    put_field(report, "preempted_ns", value_integer(profile.total.preempted_ns));
    put_field(report, "blocked_ns", value_integer(profile.total.blocked_ns));
    put_field(report, "idle_ns", value_integer(profile.total.idle_ns));
    if (!profile.threads.count)
        put_nothing(report, "waits",
                    trace_info(report->trace, "waits", 0)
                        ? "The summary's notes say why."
                        : text_of_advice_on_waits(report, "to see them"));
    if (report->wants_tree) {
        document_heading(report->out, TONE_STRONG, "Blocked", "%s with a stack",
                         format_duration(profile.calls.total.weight).text);
        put_call_tree(report, &profile.calls, STYLE_DURATION, "waits");
    } else {
        put_places(report, &profile, false);
        put_places(report, &profile, true);
    }
    if (profile.places.count && !profile.stacks)
        document_line(
            report->out, TONE_FAINT, "%s",
            text_of_advice_on_waits(report, "to see where threads block, and to tell idle ones"));
    put_threads(report, &profile);
    wait_profile_free(&profile);
    put_shortfalls(report);
}

void put_longest_block(struct report *report, const struct trace_filter *filter) {
    struct wait_profile profile = wait_profile_compute(report->trace, filter);
    const struct wait_place *longest = NULL;
    ARRAY_EACH (place, &profile.places)
        if (!longest || place->cost.weight > longest->cost.weight)
            longest = place;
    const char *calls = longest ? text_of_blocking_call(report, &longest->call) : NULL;
    uint32_t waker = longest ? longest->waker : 0;
    put_field(report, "blocked_in", value_text(calls));
    put_field(report, "waker", value_unless_zero(waker));
    if (calls)
        document_line(report->out, TONE_FAINT, "blocked for %s in %s%s%s",
                      format_duration(longest->cost.weight).text,
                      text_cut_to(report, calls, NAME_WIDTH), waker ? ", woken by " : "",
                      waker ? text_of_thread(report, waker) : "");
    wait_profile_free(&profile);
}
