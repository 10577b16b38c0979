// libunwind (not LLVM's) enters a handler by writing to where it found the return address, which
// therefore has to be on the stack. So its search puts the real one back, and its second pass meets
// no landing. The other unwinders need nothing, and libgcc would miss the handler after the change.
#include "hooks/calls/calls.h"

enum { SEARCH_PHASE = 1, CONTINUE_UNWIND = 8 };

struct search {
    uint64_t unwinder; // an address in its code
    uint64_t (*get_stack_pointer)(void *context);
};

static void recognise_libunwind(void *context) {
    struct search *search = context;
    const struct loaded *module = loaded_module_at(search->unwinder);
    const ElfW(Sym) *symbol =
        module && loaded_export(module, "_U_dyn_register")
            ? loaded_function(module, (struct reference){.name = "_Unwind_GetCFA"})
            : NULL;
    if (symbol)
        search->get_stack_pointer = (uint64_t(*)(void *))(module->bias + symbol->st_value);
}

int calls_personality(int version, int actions, uint64_t exception_class, void *exception,
                      void *context) {
    (void)version, (void)exception_class, (void)exception;
    static uint64_t other_unwinder; // spares most throws the loader's lock
    struct search search = {.unwinder = (uintptr_t)__builtin_return_address(0)};
    if (!(actions & SEARCH_PHASE) ||
        search.unwinder == __atomic_load_n(&other_unwinder, __ATOMIC_RELAXED))
        return CONTINUE_UNWIND;
    loaded_hold(recognise_libunwind, &search);
    if (search.get_stack_pointer) {
        uint64_t *return_address = arch_return_slot(search.get_stack_pointer(context));
        *return_address = caller_of(*return_address);
    } else {
        __atomic_store_n(&other_unwinder, search.unwinder, __ATOMIC_RELAXED);
    }
    return CONTINUE_UNWIND;
}
