#include "hooks/calls/slow_path.h"

#include "hooks/calls/packing.h"

uint32_t hook_site(struct hook *hook) {
    uint32_t none = 0;
    // A call and its return must agree on the id, so the first that any thread stores stays.
    if (!__atomic_load_n(&hook->site, __ATOMIC_ACQUIRE))
        __atomic_compare_exchange_n(&hook->site, &none,
                                    weft_hook_site(&(struct weft_site){.name = hook->name,
                                                                       .function = hook->signature,
                                                                       .color = WIRE_SITE_OF_CALL}),
                                    false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return __atomic_load_n(&hook->site, __ATOMIC_ACQUIRE);
}

static bool is_wanted(const struct hooked_call *hooked_call) {
    return hooked_call->hook->is_recorded && (!hooked_call->hook->checks_caller ||
                                              admits_caller(hooked_call->hook, hooked_call->call));
}

static void record(const struct hooked_call *hooked_call, enum wire_kind kind,
                   const uint8_t *packed, const uint8_t *end) {
    weft_hook_record(
        &(struct event){.kind = kind,
                        .values = {call_value(hooked_call->call, hook_site(hooked_call->hook))},
                        .text = (const char *)packed,
                        .length = (size_t)(end - packed)});
}

static void record_call(const struct hooked_call *hooked_call, uint8_t *packed) {
    static const struct event stack = {.kind = WIRE_CALL_STACK};
    const uint8_t *end = pack_values(packed, hooked_call->call, hooked_call->hook->values + 1,
                                     CALL_MAX_ARGUMENTS, PACKED_STRINGS_BYTES);
    if (calls.request.flags & WIRE_CALLS_WITH_STACKS)
        weft_hook_record(&stack);
    record(hooked_call, WIRE_CALL_WITH, packed, end);
}

static void record_return(const struct hooked_call *hooked_call, uint8_t *packed) {
    record(hooked_call, WIRE_RETURN_WITH, packed,
           pack_values(packed, hooked_call->call, hooked_call->hook->values, 1,
                       CALL_MAX_STRING_BYTES));
}

__attribute__((noinline)) static void pack_on_the_stack(const struct hooked_call *hooked_call,
                                                        void (*work)(const struct hooked_call *,
                                                                     uint8_t *)) {
    uint8_t packed[PACKED_NUMBERS_BYTES + PACKED_STRINGS_BYTES];
    work(hooked_call, packed);
}

void slow_path_call(void *context) {
    const struct hooked_call *hooked_call = context;
    if (!is_wanted(hooked_call))
        return;
    if (hooked_call->room)
        record_call(hooked_call, hooked_call->room);
    else
        pack_on_the_stack(hooked_call, record_call);
}

void slow_path_return(void *context) {
    const struct hooked_call *hooked_call = context;
    if (!hook_site(hooked_call->hook) || !is_wanted(hooked_call))
        return;
    if (hooked_call->room)
        record_return(hooked_call, hooked_call->room);
    else
        pack_on_the_stack(hooked_call, record_return);
}

void abandon_calls(const struct arch_call *call) {
    weft_hook_record(&(struct event){.kind = WIRE_RETURN, .values = {call_value(call, 0)}});
}
