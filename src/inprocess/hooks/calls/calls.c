#include "hooks/calls/calls.h"

#include "hooks/calls/gpu.h"

struct calls calls;

static void mark_zone(const struct event *event) {
    void (*mark_vulkan_zone)(const struct event *) =
        __atomic_load_n(&calls.mark_vulkan_zone, __ATOMIC_RELAXED);
    if (!event->values[0])
        gpu_mark_zone(event);
    else if (mark_vulkan_zone)
        mark_vulkan_zone(event);
}

// The program could overwrite the request later on.
void calls_take_request(void) {
    calls.services = weft_hook_serve_calls(mark_zone);
    const struct wire_call_request *shared = &calls.services.shared->request;
    calls.request.flags = shared->flags;
    calls.request.rule_count = shared->rule_count % (WIRE_MAX_CALL_RULES + 1);
    memcpy(calls.request.rules, shared->rules, calls.request.rule_count * sizeof *shared->rules);
}
