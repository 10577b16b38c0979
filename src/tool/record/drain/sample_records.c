#include "record/drain/sample_records.h"

#include "base/numbers.h"
#include "record/drain/records.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/script_stacks.h"

enum { MOST_PERIODS = 1 << 20 };

// The kernel looks at a timer a hundred times a second or more.
#define LONGEST_TICK_NS (10 * NS_PER_MS)

// The stack of the record's code address on top of `caller`.
static uint32_t stack_at_code(struct stream *stream, const struct record *record, uint32_t caller) {
    struct live_stacks *live = &stream->context->stacks;
    if (!record->values[0])
        return caller;
    struct stack_frame frame = {
        .place = live_stacks_place(live, record->values[0], stream->identity.image.outer_pid)};
    return stacks_intern_with_hooks(live->stacks, caller, &frame, 1);
}

static void add_kernel_time(struct stream *stream, int64_t ns) {
    if (ns <= 0)
        return;
    stream->samples.total_ns += ns;
    sampled_time_add_kernel(
        stream->context->sampled,
        &(struct trace_unsampled_time){stream->time_ns, stream->task.thread, ns});
}

static void add_sample(struct stream *stream, const struct record *record, int64_t period_ns) {
    struct stream_context *context = stream->context;
    uint32_t stack = stack_at_code(stream, record, record->stack);
    struct timer_samples *samples = &stream->samples;
    union wire_timer_sample sample = {.word = record->values[1]};
    add_kernel_time(stream, (int64_t)sample.kernel_us * NS_PER_US);
    samples->last = (struct trace_sample){
        .time_ns = stream->time_ns,
        .thread = stream->task.thread,
        .stack = stack,
        .complete = stacks_reaches_entry(context->stacks.stacks, stack),
        .weight_ns = (int64_t)min_u64(sample.periods, MOST_PERIODS) * period_ns,
        .by_timer = 1};
    samples->total_ns += samples->last.weight_ns;
    sampled_time_add(context->sampled, &samples->last);
}

static void add_leftover(struct stream *stream, const struct record *record, int64_t period_ns) {
    struct timer_samples *samples = &stream->samples;
    if (stream->context->shared->settings.flags & WIRE_TIMERS_INTERRUPT)
        add_kernel_time(stream, (int64_t)record->values[1] - samples->total_ns - period_ns -
                                    LONGEST_TICK_NS);
    int64_t ns = (int64_t)record->values[1] - samples->total_ns;
    struct leftover leftover = {
        .ns =
            max_i64(min_i64(ns, min_i64(period_ns + LONGEST_TICK_NS, period_ns << 10)), -period_ns),
        .last = {stream->time_ns, stream->task.thread, samples->last.stack, samples->last.complete,
                 .weight_ns = period_ns, .by_timer = 1},
        .routine = samples->last.stack ? 0 : stack_at_code(stream, record, 0)};
    sampled_time_add_leftover(stream->context->sampled, &leftover);
}

static void add_interpreter(struct stream *stream, const struct record *record,
                            struct script_stacks *scripts) {
    struct stream_context *context = stream->context;
    if (context->has_switches)
        script_stacks_add_interpreter(scripts,
                                      live_stacks_place(&context->stacks, record->values[0],
                                                        stream->identity.image.outer_pid),
                                      record->values[1]);
}

static void add_own_sample(struct stream *stream, const struct record *record,
                           struct script_stacks *scripts) {
    uint64_t cause = record->values[1] % (1 << WIRE_SAMPLE_CAUSE_BITS);
    script_stacks_count_signals(scripts, stream->task.thread,
                                (record->values[1] >> WIRE_SAMPLE_CAUSE_BITS) +
                                    (cause == WIRE_SAMPLE_PACED));
    script_stacks_add_own(scripts,
                          cause == WIRE_SAMPLE_PACED     ? OWN_PACED_SAMPLE
                          : cause == WIRE_SAMPLE_AT_TICK ? OWN_SAMPLE_AT_TICK
                                                         : OWN_SAMPLE_AFTER_KERNEL,
                          stream->task.thread, stream->time_ns,
                          stack_at_code(stream, record, record->stack));
}

void sample_records_take(struct stream *stream, const struct record *record) {
    struct stream_context *context = stream->context;
    int64_t period_ns = (int64_t)context->shared->settings.timer_period_ns;
    if (!context->sampled)
        return;
    struct script_stacks *scripts = sampled_time_scripts(context->sampled);
    if (record->kind == WIRE_INTERPRETER)
        add_interpreter(stream, record, scripts);
    else if (record->kind == WIRE_SCRIPT_SAMPLE)
        add_own_sample(stream, record, scripts);
    else if (record->kind == WIRE_THREAD_ROUTINE)
        sampled_time_name_routine(context->sampled, stream->task.thread, stream->time_ns,
                                  stack_at_code(stream, record, 0));
    else if (period_ns && record->kind == WIRE_TIMER_SAMPLE)
        add_sample(stream, record, period_ns);
    else if (period_ns)
        add_leftover(stream, record, period_ns);
}
