// Puts hooks into a process by patching the starts of its functions. See wire/patches.h.
//
// Safe to call from any thread. Each system's folder provides it.
#pragma once

#include "record/tasks/images.h"

struct call_request;
struct modules;
struct patcher;

// All that it points to is borrowed until patcher_destroy().
struct patcher_options {
    struct modules *modules;
    struct tasks *tasks;
    uint32_t recording;
    bool heap, locks;
    const struct call_request *probes;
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
