// Puts hooks into a process by patching the starts of its functions. See wire/patches.h.
//
// Safe to call from any thread. Each system's folder provides it.
#pragma once

#include "record/tasks/images.h"

struct call_request;
struct modules;
struct patcher;
struct probe_hit;

// All that it points to is borrowed until patcher_destroy().
struct patcher_options {
    struct modules *modules;
    struct tasks *tasks;
    uint32_t recording;
    bool heap, locks;
    const struct call_request *probes, *calls;
    struct wire_calls *shared;
};

// NULL where nothing is ever patched.
struct patcher *patcher_create(const struct patcher_options *options);
void patcher_destroy(struct patcher *patcher); // takes NULL too

// Of a process that weft has started, whose thread pauses for it.
struct patch_request {
    struct task_id task;
    bool has_inner_tid;
    bool is_for_probes; // and else for its allocator
    uint32_t process;
    uint64_t patching; // the address of its struct wire_patching, or wire_probing
    uint32_t *answer;  // which the thread waits on
};

void patcher_answer(struct patcher *patcher, const struct patch_request *request);
// Has `say` tell of the patterns that met nothing, and of the functions that are not seen.
void patcher_explain_probes(struct patcher *patcher, void (*say)(void *context, const char *line),
                            void *context);

// Cheap, and takes NULL too. Only if it is so, the hits of uprobes may be taken: in the order of
// each thread. A sweep, which is needed now and then, returns how many were lost since the last.
bool patcher_may_have_hits(const struct patcher *patcher);
uint64_t patcher_take_hits(struct patcher *patcher,
                           void (*take)(void *context, const struct probe_hit *hit), void *context,
                           bool is_sweep);
