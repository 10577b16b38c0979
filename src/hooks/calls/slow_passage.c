#include "hooks/calls/slow_passage.h"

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

static bool is_wanted(const struct passage *passage) {
    return passage->hook->is_recorded &&
           (!passage->hook->checks_caller || admits_caller(passage->hook, passage->call));
}

static void record(const struct passage *passage, enum wire_kind kind, const uint8_t *packed,
                   const uint8_t *end) {
    weft_hook_record(
        &(struct event){.kind = kind,
                        .values = {call_value(passage->call, hook_site(passage->hook))},
                        .text = (const char *)packed,
                        .length = (size_t)(end - packed)});
}

static void record_call(const struct passage *passage, uint8_t *packed) {
    static const struct event stack = {.kind = WIRE_CALL_STACK};
    const uint8_t *end = pack_values(packed, passage->call, passage->hook->values + 1,
                                     CALL_MAX_ARGUMENTS, PACKED_STRINGS_BYTES);
    if (calls.request.flags & WIRE_CALLS_WITH_STACKS)
        weft_hook_record(&stack);
    record(passage, WIRE_CALL_WITH, packed, end);
}

static void record_return(const struct passage *passage, uint8_t *packed) {
    record(passage, WIRE_RETURN_WITH, packed,
           pack_values(packed, passage->call, passage->hook->values, 1, CALL_MAX_STRING_BYTES));
}

__attribute__((noinline)) static void
pack_on_the_stack(const struct passage *passage, void (*work)(const struct passage *, uint8_t *)) {
    uint8_t packed[PACKED_NUMBERS_BYTES + PACKED_STRINGS_BYTES];
    work(passage, packed);
}

void slow_passage_call(void *context) {
    const struct passage *passage = context;
    if (!is_wanted(passage))
        return;
    if (passage->room)
        record_call(passage, passage->room);
    else
        pack_on_the_stack(passage, record_call);
}

void slow_passage_return(void *context) {
    const struct passage *passage = context;
    if (!hook_site(passage->hook) || !is_wanted(passage))
        return;
    if (passage->room)
        record_return(passage, passage->room);
    else
        pack_on_the_stack(passage, record_return);
}

void abandon_calls(const struct arch_call *call) {
    weft_hook_record(&(struct event){.kind = WIRE_RETURN, .values = {call_value(call, 0)}});
}
