// What the user asks of library calls, on its way to the hooks, and what became of it.
#pragma once

#include "base/array.h"
#include "trace/writer.h"
#include "wire/calls.h"

// Zero-initialised it asks for nothing.
struct call_request {
    struct wire_call_request wire;
    char *patterns[WIRE_MAX_CALL_RULES]; // of each rule, as it was typed
    // Of --probe, whose rules stay with the recorder. Those for USDT have the provider as `caller`.
    bool is_of_probes, marks_frames[WIRE_MAX_CALL_RULES];
    bool may_lack_graphics; // only a preset has asked for them
};

// Adds the rules of a list with commas. Each is [!][CALLER:]NAME[@CALLEE][(ARGUMENTS)[->RESULT]].
bool call_request_add(struct call_request *request, const char *list, struct error *error);
// False if the request as a whole makes no sense, or this build cannot serve it.
bool call_request_check(const struct call_request *request, struct error *error);
// In this build.
bool call_request_can_have_gl(void);
bool call_request_can_have_vulkan(void);
void call_request_free(struct call_request *request);

static inline bool call_request_is_of_libraries(const struct call_request *request) {
    return request->wire.rule_count || request->wire.flags & (WIRE_CALLS_GL | WIRE_CALLS_VULKAN);
}

static inline bool call_request_needs_hooks(const struct call_request *request) {
    return call_request_is_of_libraries(request) || request->wire.flags & WIRE_CALLS_PROBES;
}

void call_request_share(const struct call_request *request, struct wire_calls *shared);
// After the last event: counts the GPU zones whose times never came, and has `say` tell of each
// part of the request that found nothing.
void call_request_conclude(const struct call_request *request, const struct wire_calls *shared,
                           struct trace_writer *writer, int64_t end_ns,
                           void (*say)(void *context, const char *line), void *context);
