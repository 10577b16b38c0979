#include "analysis/waits/wait_causes.h"

#include "analysis/languages.h"
#include "analysis/numbering.h"
#include "analysis/own_code.h"
#include "base/numbers.h"

static int compare_causes(const void *first, const void *second) {
    const struct wait_cause *a = first, *b = second;
    return a->cost.weight != b->cost.weight ? COMPARE(b->cost.weight, a->cost.weight)
                                            : COMPARE(a->call.caller, b->call.caller);
}

// All scripts wait in the same few functions of their interpreter and its library.
static const char *waiting_function(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_as_shown(trace, stack);
    if (stack_script_line(trace, stack) && stack_walk_next(&walk)) {
        const struct trace_symbol *users = stack_users_frame(trace, stack);
        return (users ? users : walk.symbol)->function;
    }
    return outermost_symbol(trace, trace_stack(trace, stack)->location)->function;
}

// A kind of lock that has a name of its own is one row, wherever it is taken.
static uint64_t key_of(const struct trace *trace, struct map *names,
                       const struct blocking_call *call) {
    if (call->is_known_lock)
        return map_pair_key(number_name(names, call->purpose), UINT32_MAX);
    return map_pair_key(number_name(names, call->name),
                        number_name(names, waiting_function(trace, call->telling_caller)));
}

static bool may_be_lock(const struct blocking_call *call) {
    return call->awaited == AWAITS_LOCK || call->awaited == AWAITS_FUTEX ||
           call->awaited == AWAITS_SEMAPHORE;
}

static struct wait_causes gather(const struct trace *trace, const struct wait_profile *profile,
                                 bool only_locks) {
    struct wait_causes causes = {0};
    struct map names = {0}, numbers = {0};
    ARRAY_EACH (place, &profile->places) {
        if (place->is_idle || (only_locks && !may_be_lock(&place->call)))
            continue;
        uint32_t number = number_key(&numbers, key_of(trace, &names, &place->call));
        ARRAY_EXTEND(&causes, (size_t)number + 1);
        struct wait_cause *cause = &causes.items[number];
        if (!cause->cost.count)
            cause->call = place->call;
        cost_add(&cause->cost, place->cost);
        if (place->longest_ns > cause->longest_ns) {
            cause->longest_ns = place->longest_ns;
            cause->longest_start_ns = place->longest_start_ns;
            cause->longest_thread = place->longest_thread;
        }
        add_capped(&causes.total_ns, place->longest_stack ? place->cost.weight : 0);
    }
    map_free(&names);
    map_free(&numbers);
    ARRAY_SORT(&causes, compare_causes);
    return causes;
}

struct wait_causes wait_causes_of(const struct trace *trace, const struct wait_profile *profile) {
    return gather(trace, profile, false);
}

struct wait_causes wait_causes_among_locks(const struct trace *trace,
                                           const struct wait_profile *profile) {
    return gather(trace, profile, true);
}
