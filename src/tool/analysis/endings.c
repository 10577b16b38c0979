#include "analysis/endings.h"

#include "analysis/selection.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/deaths.h"
#include "trace/zones.h"

#include <stdio.h>

const char *ending_name(const struct trace_process *process) {
    static const char *const names[] = {[TRACE_STILL_RUNNING] = "running",
                                        [TRACE_EXITED] = "exited",
                                        [TRACE_KILLED] = "killed",
                                        [TRACE_REPLACED] = "replaced"};
    return process->ending < COUNT_OF(names) ? names[process->ending] : "unknown";
}

struct value ending_exit_code(const struct trace_process *process) {
    return process->ending == TRACE_EXITED ? value_integer(process->status) : value_null();
}

struct value ending_signal(const struct trace_process *process) {
    return process->ending == TRACE_KILLED ? value_integer(process->status) : value_null();
}

struct quantity signal_name(uint32_t signal) {
    struct quantity name;
    if (trace_signal_name(signal))
        snprintf(name.text, sizeof name.text, "%s", trace_signal_name(signal));
    else if (signal >= TRACE_FIRST_REALTIME_SIGNAL && signal <= TRACE_LAST_REALTIME_SIGNAL)
        snprintf(name.text, sizeof name.text, "SIGRTMIN+%u", signal - TRACE_FIRST_REALTIME_SIGNAL);
    else
        snprintf(name.text, sizeof name.text, "signal %u", signal);
    return name;
}

static enum ending_rank rank_of(const struct ending *ending) {
    const struct trace_process *process = ending->process;
    if (process->ending == TRACE_KILLED || trace_has_crashed(process))
        return ENDED_BY_SIGNAL;
    if (process->ending == TRACE_STILL_RUNNING)
        return ENDED_NOT_YET;
    if (process->ending >= TRACE_ENDED_UNSEEN)
        return ENDED_UNSEEN;
    if (process->ending == TRACE_EXITED && process->status)
        return ENDED_FAILING;
    return ending->open_stacks.count ? ENDED_IN_ZONE : ENDED_WELL;
}

// Until the last step, `processes` is indexed by id.
static struct ending *ending_of_thread(struct endings *endings, const struct trace *trace,
                                       uint32_t thread) {
    return &endings->processes.items[trace_thread(trace, thread)->process];
}

static int compare_open_zones(const void *first, const void *second) {
    const struct open_zone *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->depth, b->depth);
}

static void gather_open_zones(struct endings *endings, struct trace *trace,
                              const struct trace_filter *filter) {
    struct trace_zones *zones = trace_zones_open_unended(trace, filter);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        ARRAY_PUSH(&endings->open_zones,
                   (struct open_zone){zone->thread, zone->site, zone->depth, zone->start_ns,
                                      zone->dur_ns, zone->text ? string_copy(zone->text) : NULL});
    trace_zones_close(zones);
    ARRAY_SORT(&endings->open_zones, compare_open_zones);
}

static void group_open_zones(struct endings *endings, const struct trace *trace) {
    ARRAY_EACH (zone, &endings->open_zones) {
        struct ending *ending = ending_of_thread(endings, trace, zone->thread);
        if (zone == endings->open_zones.items || zone[-1].thread != zone->thread)
            ARRAY_PUSH(&ending->open_stacks, (struct open_stack){zone, 0});
        ARRAY_LAST(&ending->open_stacks)->count++;
    }
}

static int compare_open_stacks(const void *first, const void *second) {
    const struct open_stack *a = first, *b = second;
    int by_time = COMPARE(b->zones[b->count - 1].start_ns, a->zones[a->count - 1].start_ns);
    return by_time ? by_time : COMPARE(a->zones->thread, b->zones->thread);
}

static void gather_last_messages(struct endings *endings, struct trace *trace,
                                 const struct trace_filter *filter) {
    bool *threads = select_no_threads(trace), any = false;
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--) {
        threads[id] = trace_filter_has_thread(filter, id) &&
                      ending_of_thread(endings, trace, id)->rank <= ENDED_IN_ZONE;
        any |= threads[id];
    }
    struct trace_filter troubled = TRACE_EVERYTHING;
    troubled.threads = threads;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_MESSAGES, &troubled);
    for (const struct trace_message *message; any && (message = trace_rows_next(rows));)
        last_events_add_message(&ending_of_thread(endings, trace, message->thread)->messages,
                                ENDING_MESSAGES, message);
    trace_rows_close(rows);
    free(threads);
}

static void keep_if_killed(void *endings, const struct trace *trace,
                           const struct trace_call *call) {
    struct ending *ending = ending_of_thread(endings, trace, call->thread);
    if (call->thread && ending->rank == ENDED_BY_SIGNAL)
        last_events_add_call(call->ended ? &ending->calls : &ending->open_calls, ENDING_CALLS,
                             call);
}

static void count_threads(struct endings *endings, const struct trace *trace,
                          const struct trace_filter *filter) {
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--) {
        if (trace_thread(trace, id)->id && !trace_thread(trace, id)->is_fiber &&
            trace_filter_has_thread(filter, id)) {
            ending_of_thread(endings, trace, id)->thread_count++;
            endings->thread_count++;
        }
    }
}

static void release(struct ending *ending) {
    last_events_free(&ending->messages);
    last_events_free(&ending->calls);
    last_events_free(&ending->open_calls);
    ARRAY_FREE(&ending->open_stacks);
}

static int compare_endings(const void *first, const void *second) {
    const struct ending *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->process->id, b->process->id);
}

static void keep_selected(struct endings *endings, const struct trace *trace,
                          const struct trace_filter *filter) {
    bool *selected = select_processes(trace, filter);
    size_t kept = 0;
    ARRAY_EACH (ending, &endings->processes) {
        if (ending->process->id && selected[ending->process->id])
            endings->processes.items[kept++] = *ending;
        else
            release(ending);
    }
    endings->processes.count = kept;
    free(selected);
}

struct endings endings_compute(struct trace *trace, const struct trace_filter *filter,
                               struct call_stats *calls) {
    struct trace_filter timeless = {INT64_MIN, INT64_MAX, filter->thread, filter->threads};
    struct endings endings = {0};
    size_t id = 0;
    do
        ARRAY_PUSH(&endings.processes, (struct ending){.process = trace_process(trace, id)});
    while (id++ < trace_last_id(trace, TRACE_PROCESSES));
    count_threads(&endings, trace, filter);
    gather_open_zones(&endings, trace, &timeless);
    group_open_zones(&endings, trace);
    bool any_is_killed = false;
    ARRAY_EACH (ending, &endings.processes) {
        ending->rank = rank_of(ending);
        any_is_killed |= ending->rank == ENDED_BY_SIGNAL;
        ARRAY_SORT(&ending->open_stacks, compare_open_stacks);
    }
    gather_last_messages(&endings, trace, &timeless);
    *calls =
        call_stats_compute_watched(trace, filter, any_is_killed ? keep_if_killed : NULL, &endings);
    keep_selected(&endings, trace, filter);
    ARRAY_SORT(&endings.processes, compare_endings);
    return endings;
}

void endings_free(struct endings *endings) {
    ARRAY_EACH (ending, &endings->processes)
        release(ending);
    ARRAY_EACH (zone, &endings->open_zones)
        free(zone->text);
    ARRAY_FREE(&endings->processes);
    ARRAY_FREE(&endings->open_zones);
}
