#include "analysis/languages.h"
#include "analysis/waits/futex_locks.h"
#include "analysis/waits/lock_profile.h"
#include "analysis/waits/wait_causes.h"
#include "base/memory.h"
#include "patterns/glob.h"
#include "reports/report.h"

#include <inttypes.h>

enum { USUAL_LOCKS = 10, DETAILED_LOCKS = 3, USUAL_STACKS = 4 };

const char *text_of_lock(struct report *report, const struct lock_wait *wait) {
    return *wait->name ? wait->name : text_of(report, "0x%" PRIx64, wait->lock);
}

static void put_locks(struct report *report, const struct lock_profile *profile) {
    static const struct column columns[] = {
        {"name", "lock", .widest = NAME_WIDTH},
        {.key = "lock"},
        {.key = "process"},
        {"total_ns", "waited", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE, .spare = 3},
        {"count", "waits", .style = STYLE_COUNT},
        {"max_ns", "longest", .style = STYLE_DURATION},
        {"threads", "threads", .style = STYLE_COUNT, .spare = 2},
        {"calls", "mostly waited for in", .widest = NAME_WIDTH, .spare = 1},
        {.key = "max_start_ns"},
        {.key = "max_thread"},
    };
    size_t shown = rows_to_show(report, profile->locks.count, all_unless_text(report, USUAL_LOCKS));
    BEGIN_TABLE(report, "locks", columns);
    for (const struct lock_stat *stat = profile->locks.items;
         shown && stat < profile->locks.items + shown; stat++) {
        const struct lock_wait *longest = &stat->all.longest;
        PUT_ROW(report, value_text(text_of_lock(report, longest)), value_count(longest->lock),
                value_integer(longest->process), value_integer(stat->all.cost.weight),
                value_share(stat->all.cost.weight, profile->total.weight),
                value_count(stat->all.cost.count), value_integer(longest->dur_ns),
                value_count(stat->thread_count),
                value_text(text_of_callers(report, NULL, stat->waiters.items->longest.stack)),
                value_integer(longest->start_ns), value_integer(longest->thread));
    }
    document_end_table(report->out);
    put_rest(report, profile->locks.count, shown);
}

// The outermost function there: those inside it are a library's inlined wrappers.
static const struct trace_symbol *taker_of(const struct report *report, uint32_t stack) {
    size_t count;
    const struct trace_symbol *symbols =
        trace_symbols(report->trace, trace_stack(report->trace, stack)->location, &count);
    return &symbols[count - 1];
}

static const char *text_of_taking(struct report *report, uint32_t stack) {
    const struct trace_symbol *outermost = taker_of(report, stack);
    const char *source = text_of_source(report, outermost->file, outermost->line);
    if (!stack)
        return NULL;
    return source ? text_of(report, "%s (%s)", outermost->function, source) : outermost->function;
}

static void put_groups(struct report *report, const struct lock_groups *groups, bool are_holders) {
    const struct column columns[] = {
        {"total_ns", are_holders ? "caused" : "waited", .style = STYLE_DURATION},
        {"count", "waits", .style = STYLE_COUNT, .spare = 2},
        {"max_ns", "longest", .style = STYLE_DURATION, .spare = 2},
        {.key = "max_start_ns"},
        {.key = "max_thread"},
        {.key = "thread"},
        {NULL, are_holders ? "held longest by" : "longest on", .spare = 1},
        {are_holders ? "taken_in" : NULL, "taken in", .widest = NAME_WIDTH, .hide_if_blank = true},
        {"calls", are_holders ? "released in" : "waited in", .widest = NAME_WIDTH},
        {.key = "stack"},
        {.key = are_holders ? "taken_file" : NULL},
        {.key = are_holders ? "taken_line" : NULL},
    };
    size_t shown = rows_to_show(report, groups->count, all_unless_text(report, USUAL_STACKS));
    BEGIN_TABLE(report, are_holders ? "holders" : "waiters", columns);
    struct row_text *texts = memory_zeroed(shown + 1, sizeof *texts);
    for (size_t i = 0; i < shown; i++) {
        const struct lock_wait *wait = &groups->items[i].longest;
        uint32_t stack = are_holders ? wait->holder_stack : wait->stack;
        texts[i] = row_text_of(text_of_callers(report, NULL, stack), stack);
    }
    for (size_t i = 0; i < shown; i++) {
        const struct lock_group *group = &groups->items[i];
        const struct lock_wait *wait = &group->longest;
        uint32_t thread = are_holders ? wait->holder : wait->thread;
        const struct trace_symbol *taker = taker_of(report, wait->taken_at);
        PUT_ROW(
            report, value_integer(group->cost.weight), value_count(group->cost.count),
            value_integer(wait->dur_ns), value_integer(wait->start_ns), value_integer(wait->thread),
            value_unless_zero(thread), value_text(text_of_thread(report, thread)),
            value_text(text_of_taking(report, are_holders ? wait->taken_at : 0)),
            value_text(text_told_apart(report, texts, shown, i)), value_unless_zero(texts[i].stack),
            value_unless_empty(taker->file), value_unless_zero(taker->line));
    }
    row_texts_free(texts, shown);
    document_end_table(report->out);
    put_rest(report, groups->count, shown);
}

static void put_details(struct report *report, const struct lock_stat *stat) {
    const struct lock_wait *longest = &stat->all.longest;
    document_begin_object(report->out, NULL);
    put_field(report, "name", value_text(text_of_lock(report, longest)));
    put_field(report, "process", value_integer(longest->process));
    document_heading(
        report->out, TONE_STRONG,
        text_of(report, "Lock %s", text_cut_to(report, text_of_lock(report, longest), NAME_WIDTH)),
        "%s lost", format_duration(stat->all.cost.weight).text);
    put_groups(report, &stat->holders, true);
    put_groups(report, &stat->waiters, false);
    document_end(report->out);
}

// Those that only the stacks of waits show.
static struct wait_causes find_other_locks(struct report *report, const struct wait_profile *waits,
                                           const struct lock_profile *recorded) {
    struct wait_causes causes = wait_causes_among_locks(report->trace, waits);
    size_t kept = 0;
    causes.total_ns = 0;
    ARRAY_EACH (cause, &causes) {
        const char *name = cause->call.name ? cause->call.name : "";
        if ((recorded->locks.count && trace_info(report->trace, "locks", 0) &&
             glob_list_matches("*pthread_*lock* mtx_*lock", name)) ||
            (trace_has_futex_locks(report->trace) &&
             glob_list_matches("syscall *sem_*wait*", name)))
            continue;
        add_capped(&causes.total_ns, cause->cost.weight);
        causes.items[kept++] = *cause;
    }
    causes.count = kept;
    return causes;
}

static const char *why_none(const struct report *report, const struct wait_profile *waits) {
    bool has_unknown_waits = waits->lacks_switches;
    // A condition variable can be made into a lock too, and a thread alone contends with none.
    ARRAY_EACH (place, &waits->places)
        has_unknown_waits |=
            waits->threads.count > 1 &&
            (!place->longest_stack || (!place->is_idle && place->call.awaited == AWAITS_CONDITION));
    if (!trace_info(report->trace, "locks", 0))
        return "Record with --locks.";
    if (!trace_has_waits(report->trace))
        return "No thread found a lock taken among libc's mutexes and the marked locks. Others were "
               "not watched.";
    return has_unknown_waits
               ? "That covers libc's mutexes and semaphores, marked locks, and futexes "
                 "that go through libc. For others, add --waits and run as root."
               : "No thread found a lock taken.";
}

void report_locks(struct report *report) {
    struct lock_profile profile = lock_profile_compute(report->trace, &report->filter);
    struct wait_profile waits = wait_profile_compute(report->trace, &report->filter);
    struct wait_causes others = find_other_locks(report, &waits, &profile);
    put_deadlocks(report);
    put_field(report, "total_ns", value_integer(profile.total.weight));
    put_field(report, "count", value_count(profile.total.count));
    if (profile.locks.count)
        document_heading(report->out, TONE_STRONG, "Locks", "%s lost in %s",
                         format_duration(profile.total.weight).text,
                         text_of_count(report, profile.total.count, "wait"));
    else if (!others.count)
        put_nothing(report, "waits for locks", why_none(report, &waits));
    put_locks(report, &profile);
    size_t shown =
        rows_to_show(report, profile.locks.count, all_unless_text(report, DETAILED_LOCKS));
    document_begin_list(report->out, "details");
    for (size_t i = 0; i < shown; i++)
        put_details(report, &profile.locks.items[i]);
    document_end(report->out);
    if (others.count)
        document_heading(report->out, TONE_STRONG, "Locks seen in the stacks of waits", "%s, %s",
                         format_duration(others.total_ns).text,
                         trace_info(report->trace, "waits", 0)
                             ? "with futexes and semaphores"
                             : "only at the start and the end: add --waits for all");
    put_wait_causes(report, "other_locks", &others, others.total_ns);
    ARRAY_FREE(&others);
    wait_profile_free(&waits);
    lock_profile_free(&profile);
    if (trace_has_go(report->trace))
        document_line(report->out, TONE_WARNING,
                      "Go's own locks hold up goroutines, not threads, and are not seen.");
    put_shortfalls(report);
}
