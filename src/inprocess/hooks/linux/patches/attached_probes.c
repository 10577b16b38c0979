#include "hooks/linux/patches/attached_probes.h"

#include "hooks/linux/calls/landing_rules.h"
#include "hooks/linux/patches/gate.h"

struct calls calls;
struct hook calls_hooks[ARCH_STUBS];

// A probe sees every caller.
bool admits_caller(const struct hook *hook, const struct arch_call *call) {
    (void)hook, (void)call;
    return true;
}

// What is never written to takes no memory.
static void clear(uint32_t *id) {
    if (*id)
        __atomic_store_n(id, 0, __ATOMIC_RELAXED);
}

void attached_probes_start_round(void) {
    struct call_services services = weft_hook_serve_calls(NULL);
    if (!services.shared)
        return;
    calls.services = services;
    calls.request.flags = services.shared->request.flags & WIRE_CALLS_WITH_STACKS;
    for (uint64_t i = 0; i < weft_patching.hook_count; i++)
        clear(&calls_hooks[i].site);
    for (size_t i = 0; weft_patching.hook_count && i < ARCH_LANDINGS + ARCH_TAIL_LANDINGS; i++) {
        clear(&calls_sites[i].quick_call);
        clear(&calls_sites[i].bare_return);
    }
}

__attribute__((constructor)) static void prepare(void) {
    arch_trampolines_start();
    landing_rules_fit();
    arch_keep_all_vectors();
    weft_hook_find_module((uintptr_t)prepare, &calls.self);
}
