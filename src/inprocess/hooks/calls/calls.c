#include "hooks/calls/calls.h"

#include "hooks/calls/gpu.h"

struct calls calls;

// The program could overwrite the request later on.
void calls_take_request(void) {
    calls.services = weft_hook_serve_calls(gpu_mark_zone);
    const struct wire_call_request *shared = &calls.services.shared->request;
    calls.request.flags = shared->flags;
    calls.request.rule_count = shared->rule_count % (WIRE_MAX_CALL_RULES + 1);
    memcpy(calls.request.rules, shared->rules, calls.request.rule_count * sizeof *shared->rules);
}
