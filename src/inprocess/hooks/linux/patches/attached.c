// What is particular to the library that a recorder loads into a running process. It has a core of
// its own, and the hooks of --heap, --locks and --probe behind patched functions.
#include "hooks/linux/heap/allocator.h"
#include "hooks/linux/patches/allocators.h"
#include "hooks/linux/patches/attached_probes.h"
#include "hooks/linux/waits/locks.h"
#include "runtime/core.h"
#include "runtime/live_modules.h"

#include <pthread.h>
#include <sys/mman.h>

THREAD_VARIABLE struct heap_state heap_thread;

DECLARE_NEXT(dlclose)

// Another library may come to lie at the same addresses.
HOOK_OF(int, dlclose, (void *handle)) {
    int result = next_dlclose()(handle);
    live_modules_forget();
    return result;
}

// No function here has more than six arguments, all in registers. The hook is reached by a jump,
// so that it sees the program's call.
typedef uintptr_t libc_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
#define GATED(name)                                                                                \
    extern __attribute__((visibility("hidden"))) __typeof__(name) hook_of_##name;                  \
    static uintptr_t patched_##name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,            \
                                    uintptr_t e, uintptr_t f) {                                    \
        libc_function *next = gate_is_open()                                                       \
                                  ? (libc_function *)(void (*)(void))hook_of_##name                \
                                  : (libc_function *)weft_patching.functions[WIRE_FORM_##name];    \
        return next(a, b, c, d, e, f);                                                             \
    }
WIRE_LIBC_FUNCTIONS(GATED)

struct wire_patching weft_patching = {.hooks = {ALLOCATOR_HOOKS WIRE_LIBC_FUNCTIONS(LIST_HOOK)},
                                      .probes = PROBE_SUPPORT};

void gate_forget_last_round(void) {
    sampling_start_anew();
    locks_forget_owners();
    attached_probes_start_round();
}

bool allocator_holds_code(const void *address) {
    return patching_is_allocators_code(address);
}

// The frames of scripts, and with them the GIL, are not looked for.
bool weft_hook_is_in_python_runtime(const void *address) {
    (void)address;
    return false;
}

static void after_fork(void) {
    core_after_fork();
    gate_after_fork();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork);
}
