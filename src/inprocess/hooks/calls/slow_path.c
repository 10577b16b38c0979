#include "hooks/calls/slow_path.h"

#include "hooks/calls/packing.h"

static const struct string_room string_room = {CALL_MAX_STRING_BYTES, PACKED_STRINGS_BYTES};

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
                                     CALL_MAX_ARGUMENTS, string_room);
    if (calls.request.flags & WIRE_CALLS_WITH_STACKS)
        weft_hook_record(&stack);
    record(hooked_call, WIRE_CALL_WITH, packed, end);
}

static void record_return(const struct hooked_call *hooked_call, uint8_t *packed) {
    record(hooked_call, WIRE_RETURN_WITH, packed,
           pack_values(packed, hooked_call->call, hooked_call->hook->values, 1, string_room));
}

__attribute__((noinline)) static void pack_on_the_stack(const struct hooked_call *hooked_call,
                                                        packing_work *work) {
    uint8_t packed[PACKING_ROOM];
    work(hooked_call, packed);
}

void slow_path_pack(const struct hooked_call *hooked_call, packing_work *work) {
    if (hooked_call->room)
        work(hooked_call, hooked_call->room);
    else
        pack_on_the_stack(hooked_call, work);
}

void slow_path_call(void *context) {
    if (is_wanted(context))
        slow_path_pack(context, record_call);
}

void slow_path_return(void *context) {
    const struct hooked_call *hooked_call = context;
    if (hook_site(hooked_call->hook) && is_wanted(hooked_call))
        slow_path_pack(hooked_call, record_return);
}

void slow_path_untimed(void *context) {
    static bool is_said;
    if (!__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED))
        hook_note("a process has too many call sites: calls from the others are counted but not "
                  "timed, so narrow --calls or --probe");
    const struct hooked_call *hooked_call = context;
    slow_path_call(context);
    abandon_calls(hooked_call->call);
}

void mark_frame(const char *name) {
    static struct weft_site site = {.name = ""};
    weft_hook_record(&(struct event){
        .kind = WIRE_FRAME_NAMED, .site = &site, .text = name, .length = strlen(name)});
}

void slow_path_frame(void *context) {
    mark_frame((const char *)((const struct hooked_call *)context)->hook->key);
}

void abandon_calls(const struct arch_call *call) {
    weft_hook_record(&(struct event){.kind = WIRE_RETURN, .values = {call_value(call, 0)}});
}
