#include "analysis/frames/explanation.h"

#include "analysis/calls/call_stats.h"
#include "analysis/cpu/cpu_profile.h"
#include "analysis/frames/frame_contents.h"
#include "analysis/heap/heap_amount.h"
#include "analysis/numbering.h"
#include "analysis/own_code.h"
#include "analysis/sums.h"
#include "analysis/waits/blocking_call.h"
#include "analysis/waits/lock_waits.h"
#include "base/numbers.h"

const char *factor_kind_name(enum factor_kind kind) {
    static const char *const names[] = {[FACTOR_ZONE] = "zone",
                                        [FACTOR_OTHER_ZONE] = "other_zone",
                                        [FACTOR_WAIT] = "wait",
                                        [FACTOR_LOCK] = "lock",
                                        [FACTOR_CALL] = "call",
                                        [FACTOR_FUNCTION] = "function",
                                        [FACTOR_ALLOCATION] = "allocation"};
    return names[kind];
}

static int64_t end_of(const struct stretch *stretch) {
    return stretch->span.start_ns + stretch->span.dur_ns;
}

static bool overlaps(const struct stretch *stretch, int64_t start_ns, int64_t dur_ns) {
    return start_ns < end_of(stretch) && dur_ns > stretch->span.start_ns - start_ns;
}

// NULL if it has cost nothing.
static struct factor *add_factor(struct stretch *stretch, enum factor_kind kind, const char *name,
                                 struct cost cost) {
    if (cost.weight <= 0)
        return NULL;
    size_t number = number_key(&stretch->factor_numbers,
                               map_pair_key(kind, number_name(&stretch->name_numbers, name)));
    if (number == stretch->factors.count)
        ARRAY_PUSH(&stretch->factors, (struct factor){.kind = kind, .name = name});
    cost_add(&stretch->factors.items[number].cost, cost);
    return &stretch->factors.items[number];
}

static void add_event(struct stretch *stretch, enum factor_kind kind, const char *name,
                      struct cost cost, struct instance event) {
    struct factor *factor = add_factor(stretch, kind, name, cost);
    event.weight = cost.weight;
    if (factor)
        instance_keep_costlier(&factor->evidence.event, event);
}

// Of an event of the stretch's own thread, what lies within the stretch.
static struct cost overlap_of(const struct stretch *stretch, uint32_t thread, int64_t start_ns,
                              int64_t dur_ns) {
    if (thread != stretch->runner || !overlaps(stretch, start_ns, dur_ns))
        return (struct cost){0};
    int64_t end_ns = min_i64(start_ns + capped_duration(dur_ns), end_of(stretch));
    return (struct cost){end_ns - max_i64(start_ns, stretch->span.start_ns), 1};
}

static void add_zones_and_samples(struct trace *trace, const struct trace_filter *filter,
                                  struct stretch *stretch) {
    struct trace_filter within = frame_filter(trace, &stretch->span, filter);
    within.thread = stretch->is_frame ? 0 : stretch->span.thread;
    struct frame_contents contents = frame_contents_compute(trace, &stretch->span, &within);
    ARRAY_EACH (part, &contents.parts)
        add_event(stretch, part->is_on_frame_thread ? FACTOR_ZONE : FACTOR_OTHER_ZONE, part->name,
                  (struct cost){part->self_ns, part->count}, part->costliest);
    add_factor(stretch, FACTOR_WAIT, "stalled by the recorder",
               (struct cost){contents.stalled_ns, 0});
    within.thread = stretch->is_frame ? 0 : stretch->runner;
    struct cpu_profile profile = cpu_profile_compute(trace, &within);
    ARRAY_EACH (function, &profile.calls.functions) {
        struct factor *factor =
            add_factor(stretch, FACTOR_FUNCTION, function->name, function->self);
        if (factor)
            factor->evidence = (struct evidence){
                .file = function->file, .line = function->line, .module = function->module};
    }
    cpu_profile_free(&profile);
    ARRAY_FREE(&contents.parts);
    free((void *)within.threads);
}

static const char *cause_of(const struct trace *trace, const struct trace_wait *wait) {
    const char *call = wait->preempted ? "preempted" : blocking_call_of(trace, wait->stack).name;
    return call ? call : "blocked";
}

static void add_waits(struct trace *trace, const struct trace_filter *until,
                      struct stretch *stretches, size_t count) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAITS, until);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        for (struct stretch *stretch = stretches; stretch < stretches + count; stretch++)
            if (overlaps(stretch, wait->time_ns, wait->dur_ns))
                add_event(stretch, FACTOR_WAIT, cause_of(trace, wait),
                          overlap_of(stretch, wait->thread, wait->time_ns, wait->dur_ns),
                          (struct instance){0, wait->time_ns, wait->dur_ns, wait->thread,
                                            wait->preempted != 0, wait->waker});
    trace_rows_close(rows);
}

static struct trace_symbol caller_of(const struct trace *trace, uint32_t stack) {
    const struct trace_symbol *caller = stack_own_frame(trace, stack);
    return caller ? *caller : (struct trace_symbol){0};
}

static void add_lock_wait(const struct trace *trace, const struct lock_wait *wait,
                          struct stretch *stretch) {
    struct cost cost = overlap_of(stretch, wait->thread, wait->start_ns, wait->dur_ns);
    const char *name = *wait->name ? wait->name : caller_of(trace, wait->stack).function;
    struct factor *factor = add_factor(stretch, FACTOR_LOCK, name, cost);
    if (!factor || cost.weight <= factor->holding.wait_ns)
        return;
    struct trace_symbol taker =
        caller_of(trace, wait->taken_at ? wait->taken_at : wait->holder_stack);
    factor->holding =
        (struct holding){cost.weight, wait->holder, taker.function, taker.file, taker.line};
    factor->evidence.event =
        (struct instance){cost.weight, wait->start_ns, wait->dur_ns, wait->thread, 0, 0};
}

static void add_lock_waits(struct trace *trace, const struct trace_filter *until,
                           struct stretch *stretches, size_t count) {
    struct lock_waits waits = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOCK_WAITS, until);
    for (const struct trace_lock_wait *row; (row = trace_rows_next(rows));) {
        uint64_t touched = 0;
        for (size_t i = 0; i < count; i++)
            touched += overlap_of(&stretches[i], row->thread, row->time_ns, row->dur_ns).count;
        if (touched)
            ARRAY_PUSH(&waits, lock_wait_of(trace, row));
    }
    trace_rows_close(rows);
    lock_waits_find_holders(trace, &waits);
    ARRAY_EACH (wait, &waits)
        for (size_t i = 0; i < count; i++)
            add_lock_wait(trace, wait, &stretches[i]);
    ARRAY_FREE(&waits);
}

// A call that began before the stretch is around it, and explains nothing.
static void add_calls(struct trace *trace, const struct trace_filter *filter,
                      struct stretch *stretch) {
    struct trace_filter within = {stretch->span.start_ns, end_of(stretch), stretch->runner,
                                  filter->threads};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, &within);
    for (const struct trace_call *call; (call = trace_rows_next(rows));)
        add_event(stretch, FACTOR_CALL, trace_site(trace, call->site)->name,
                  overlap_of(stretch, call->thread, call->time_ns, call_self_ns(call)),
                  (struct instance){0, call->time_ns, call->dur_ns, call->thread, call->depth, 0});
    trace_rows_close(rows);
}

static void add_allocation(const struct trace *trace, const struct trace_heap_event *event,
                           struct stretch *stretch) {
    const struct frame *span = &stretch->span;
    if (event->time_ns < span->start_ns || event->time_ns >= end_of(stretch) ||
        (stretch->is_frame ? event->process != span->process : event->thread != stretch->runner))
        return;
    const struct trace_allocation *block = event->block;
    struct amount amount = amount_of(block, trace_pool(trace, block->pool)->sample_bytes);
    struct trace_symbol caller = caller_of(trace, block->stack);
    struct factor *factor =
        add_factor(stretch, FACTOR_ALLOCATION, caller.function,
                   (struct cost){amount.bytes, (uint64_t)amount_blocks(amount)});
    if (factor && amount.bytes > factor->evidence.event.weight)
        factor->evidence = (struct evidence){
            .event.weight = amount.bytes, .file = caller.file, .line = caller.line};
}

static void add_allocations(struct trace *trace, const struct trace_filter *until,
                            struct stretch *stretches, size_t count) {
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event;
         (event = trace_heap_next(heap)) && event->time_ns < until->to_ns;)
        if (event->change == HEAP_ALLOCATED && !event->block->is_remainder &&
            trace_filter_has_thread(until, event->thread))
            for (size_t i = 0; i < count; i++)
                add_allocation(trace, event, &stretches[i]);
    trace_heap_close(heap);
}

void stretches_measure(struct trace *trace, const struct trace_filter *filter,
                       struct stretch *stretches, size_t count) {
    struct trace_filter until = *filter;
    until.from_ns = until.to_ns = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        stretches[i].runner = trace_thread_behind(trace, stretches[i].span.thread);
        add_zones_and_samples(trace, filter, &stretches[i]);
        add_calls(trace, filter, &stretches[i]);
        until.to_ns = max_i64(until.to_ns, end_of(&stretches[i]));
    }
    add_waits(trace, &until, stretches, count);
    add_lock_waits(trace, &until, stretches, count);
    add_allocations(trace, &until, stretches, count);
}

void stretches_free(struct stretch *stretches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ARRAY_FREE(&stretches[i].factors);
        map_free(&stretches[i].name_numbers);
        map_free(&stretches[i].factor_numbers);
    }
}

static const struct factor *find_factor(const struct stretch *stretch, const struct factor *like) {
    uint64_t name = map_get(&stretch->name_numbers, (uintptr_t)like->name);
    uint64_t position =
        name ? map_get(&stretch->factor_numbers, map_pair_key(like->kind, (uint32_t)name - 1)) : 0;
    return position ? &stretch->factors.items[position - 1] : NULL;
}

static int compare_differences(const void *first, const void *second) {
    const struct difference *a = first, *b = second;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    int by_size =
        COMPARE(llabs(b->own.weight - b->median.weight), llabs(a->own.weight - a->median.weight));
    return by_size ? by_size : compare_names(a->name, b->name);
}

struct differences stretches_compare(const struct stretch *own, const struct stretch *median) {
    struct differences differences = {0};
    ARRAY_EACH (factor, &own->factors) {
        const struct factor *usual = find_factor(median, factor);
        ARRAY_PUSH(&differences, (struct difference){factor->kind, factor->name, factor->cost,
                                                     usual ? usual->cost : (struct cost){0},
                                                     factor->holding, factor->evidence});
    }
    ARRAY_EACH (usual, &median->factors)
        if (!find_factor(own, usual))
            ARRAY_PUSH(&differences, (struct difference){.kind = usual->kind,
                                                         .name = usual->name,
                                                         .median = usual->cost,
                                                         .evidence = usual->evidence});
    ARRAY_SORT(&differences, compare_differences);
    return differences;
}
