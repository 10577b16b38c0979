#include "record/etw/matcher.h"

#include "base/memory.h"

enum cause_kind { CAUSE_SAMPLE, CAUSE_WAIT, CAUSE_BARE_SWITCH };

struct etw_cause {
    uint64_t ticks;
    enum cause_kind kind;
    bool is_done;
    uint64_t address; // of a sample
    union {
        struct trace_sample sample;
        struct switched_wait wait;
    };
    uint64_t *kernel_half; // NULL until it comes
    size_t kernel_count;
};

// Addresses, innermost first.
struct half {
    const uint64_t *addresses;
    size_t count;
};

static bool wants_stack(const struct etw_cause *cause) {
    return cause->kind == CAUSE_SAMPLE || (cause->kind == CAUSE_WAIT && !cause->wait.row.preempted);
}

static struct code_place place_of(struct etw_matcher *matcher, const struct etw_causes *causes,
                                  uint64_t address) {
    struct code_place place;
    if (address_space_find(causes->space, address, &place))
        return place;
    enum module_kind kind = etw_is_kernel_address(address) ? MODULE_KERNEL : MODULE_GENERATED;
    return (struct code_place){modules_fileless(stacks_modules(matcher->stacks), kind), address};
}

static uint32_t intern(struct etw_matcher *matcher, const struct etw_causes *causes,
                       uint32_t caller, struct half half) {
    struct stack_frame frames[ETW_MOST_FRAMES];
    // All but the first are return addresses, which may belong to the next line.
    for (size_t i = 0; i < half.count; i++)
        frames[i] =
            (struct stack_frame){.place = place_of(matcher, causes, half.addresses[i] - (i > 0))};
    return stacks_intern(matcher->stacks, caller, frames, half.count);
}

// `user_stack` may be 0. A sample's own address stands in for the half that it lies in.
static void finish(struct etw_matcher *matcher, const struct etw_causes *causes,
                   struct etw_cause *cause, uint32_t user_stack) {
    struct half inner = {cause->kernel_half, cause->kernel_half ? cause->kernel_count : 0};
    if (cause->kind == CAUSE_SAMPLE && !inner.count && (!user_stack || cause->sample.in_kernel))
        inner = (struct half){&cause->address, 1};
    if (wants_stack(cause)) {
        uint32_t stack = intern(matcher, causes, user_stack, inner);
        bool complete = stacks_reaches_entry(matcher->stacks, user_stack);
        if (cause->kind == CAUSE_SAMPLE)
            cause->sample.stack = stack, cause->sample.complete = complete;
        else
            cause->wait.row.stack = stack, cause->wait.row.complete = complete;
    }
    cause->is_done = true;
}

static void finish_short(struct etw_matcher *matcher, const struct etw_causes *causes,
                         struct etw_cause *cause, bool is_loss) {
    if (cause->is_done)
        return;
    finish(matcher, causes, cause, 0);
    if (is_loss && wants_stack(cause))
        ++*(cause->kind == CAUSE_SAMPLE ? &matcher->lost_sample_stacks
                                        : &matcher->lost_wait_stacks);
}

// A thread's rows keep their order, so one that is done may wait for an older one.
static void write_done(struct etw_matcher *matcher, struct etw_causes *causes) {
    size_t count = 0;
    for (; count < causes->waiting.count && causes->waiting.items[count].is_done; count++) {
        struct etw_cause *cause = &causes->waiting.items[count];
        if (cause->kind == CAUSE_SAMPLE) {
            stacks_count_sample(matcher->stacks, cause->sample.stack);
            trace_writer_add(matcher->writer, TRACE_SAMPLES, &cause->sample);
        } else if (cause->kind == CAUSE_WAIT) {
            switched_wait_write(&cause->wait, matcher->writer);
        }
        matcher->held_bytes -= sizeof *cause + cause->kernel_count * sizeof *cause->kernel_half;
        free(cause->kernel_half);
    }
    ARRAY_REMOVE_FIRST(&causes->waiting, count);
}

// The thread was outside the kernel at that time, so no more comes for what was before.
static void close_before(struct etw_matcher *matcher, struct etw_causes *causes, uint64_t ticks) {
    ARRAY_EACH (cause, &causes->waiting)
        if (cause->ticks < ticks)
            finish_short(matcher, causes, cause, true);
    write_done(matcher, causes);
}

static void add(struct etw_matcher *matcher, struct etw_causes *causes, struct etw_cause cause) {
    ARRAY_PUSH(&causes->waiting, cause);
    matcher->held_bytes += sizeof cause;
}

void etw_matcher_sampled(struct etw_matcher *matcher, struct etw_causes *causes, uint64_t ticks,
                         uint64_t address, const struct trace_sample *row) {
    if (!row->in_kernel)
        close_before(matcher, causes, ticks);
    add(matcher, causes,
        (struct etw_cause){
            .ticks = ticks, .kind = CAUSE_SAMPLE, .address = address, .sample = *row});
}

void etw_matcher_switched_in(struct etw_matcher *matcher, struct etw_causes *causes, uint64_t ticks,
                             const struct switched_wait *wait) {
    struct etw_cause cause = {.ticks = ticks, .kind = wait ? CAUSE_WAIT : CAUSE_BARE_SWITCH};
    if (wait)
        cause.wait = *wait;
    add(matcher, causes, cause);
}

// Where a sample and a switch share a tick, the sample's stack is the one that starts at its
// address.
static struct etw_cause *cause_of(struct etw_causes *causes, const struct etw_event *stack) {
    uint64_t first = etw_frame(stack, 0);
    struct etw_cause *found = NULL;
    for (size_t i = causes->waiting.count;
         i-- && causes->waiting.items[i].ticks >= stack->cause_ticks;) {
        struct etw_cause *cause = &causes->waiting.items[i];
        if (cause->ticks != stack->cause_ticks || cause->is_done ||
            (cause->kernel_half && etw_is_kernel_address(first)))
            continue;
        if (cause->kind == CAUSE_SAMPLE && cause->address == first)
            return cause;
        if (!found || cause->kind != CAUSE_SAMPLE)
            found = cause;
    }
    return found;
}

static void keep_kernel_half(struct etw_matcher *matcher, struct etw_cause *cause,
                             struct half half) {
    size_t bytes = half.count * sizeof *half.addresses;
    cause->kernel_half = memcpy(memory_zeroed(1, bytes), half.addresses, bytes);
    cause->kernel_count = half.count;
    matcher->held_bytes += bytes;
}

// Interning writes rows, so it waits until some row is known to want the stack.
static void give_user_half(struct etw_matcher *matcher, const struct etw_causes *causes,
                           struct etw_cause *cause, struct half half, uint32_t *interned) {
    if (!*interned && wants_stack(cause))
        *interned = intern(matcher, causes, 0, half);
    finish(matcher, causes, cause, *interned);
}

void etw_matcher_take_stack(struct etw_matcher *matcher, struct etw_causes *causes,
                            const struct etw_event *stack) {
    if (!stack->frame_count)
        return;
    uint64_t addresses[ETW_MOST_FRAMES];
    struct half kernel = {addresses, 0};
    for (size_t i = 0; i < stack->frame_count; i++) {
        addresses[i] = etw_frame(stack, i);
        kernel.count += kernel.count == i && etw_is_kernel_address(addresses[i]);
    }
    struct half user = {addresses + kernel.count, stack->frame_count - kernel.count};
    struct etw_cause *cause = cause_of(causes, stack);
    uint32_t interned = 0;
    matcher->unmatched_stacks += !cause;
    if (cause && kernel.count)
        keep_kernel_half(matcher, cause, kernel);
    if (cause && user.count)
        give_user_half(matcher, causes, cause, user, &interned);
    if (kernel.count) {
        write_done(matcher, causes);
        return;
    }
    ARRAY_EACH (other, &causes->waiting)
        if (other->kernel_half && !other->is_done)
            give_user_half(matcher, causes, other, user, &interned);
    close_before(matcher, causes, stack->cause_ticks);
}

void etw_matcher_give_up(struct etw_matcher *matcher, struct etw_causes *causes, bool has_ended) {
    ARRAY_EACH (cause, &causes->waiting)
        finish_short(matcher, causes, cause, !has_ended || !cause->kernel_half);
    write_done(matcher, causes);
    ARRAY_FREE(&causes->waiting);
}
