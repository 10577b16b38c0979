// Clang's -finstrument-functions reports no exit from a function that an exception leaves. The
// stack at the catch tells the recorder which functions remain.
#include "hooks/linux/module_write.h"
#include "hooks/linux/next.h"
#include "hooks/services.h"
#include "runtime/functions.h"

#define NAME "__cxa_begin_catch"

extern __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

typedef void *catch_function(void *exception);

static catch_function *next_begin_catch(void) {
    static void *next;
    if (!__atomic_load_n(&next, __ATOMIC_RELAXED))
        __atomic_store_n(&next, hook_find_next(NAME), __ATOMIC_RELAXED);
    return __atomic_load_n(&next, __ATOMIC_RELAXED);
}

// A C++ plugin of a C program must find its own runtime's function. The loader passes over a symbol
// without a value.
__attribute__((constructor)) static void withdraw_if_unserved(void) {
    uintptr_t base = (uintptr_t)&__ehdr_start;
    const ElfW(Sym) *hook =
        next_begin_catch() ? NULL : weft_hook_symbol(_DYNAMIC, base, NAME, NULL);
    if (hook)
        module_write(segments_of_own(base), &hook->st_value, 0);
}

__attribute__((noinline)) static void record_catch(void) {
    struct arch_registers here = arch_registers_here();
    weft_hook_record(&(struct event){.kind = WIRE_CATCH, .origin = &here});
}

HOOK void *hook_begin_catch(void *exception) __asm__(NAME);
void *hook_begin_catch(void *exception) {
    if (functions_are_in_use())
        record_catch();
    return next_begin_catch()(exception);
}
