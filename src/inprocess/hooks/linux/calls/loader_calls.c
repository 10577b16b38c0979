#include "hooks/linux/calls/loader_calls.h"

#include "hooks/calls/slow_path.h"
#include "hooks/linux/calls/elf_hooks.h"
#include "hooks/linux/calls/patching.h"

// A hooked function that ends in a jump to dlopen must not make weft its caller.
static void show_real_caller(struct arch_call *call) {
    if (!is_landing(call->return_address))
        return;
    abandon_calls(call);
    call->return_address = caller_of(call->return_address);
}

static uint64_t look_up_in_vulkan(void *owner, const char *name,
                                  uint64_t (*real)(void *, const char *)) {
    return hook_for_vulkan_pointer(name, real(owner, name));
}

void loader_calls_prepare(void *context) {
    struct hooked_call *hooked_call = context;
    struct arch_call *call = hooked_call->call;
    const struct hook *described = hook_of_stub(call->integers[0]);
    switch (hooked_call->hook->role) {
    case ROLE_CATCH:
        abandon_calls(call);
        break;
    case ROLE_DESCRIBE:
        call->integers[0] = described ? described->target : caller_of(call->integers[0]);
        break;
    case ROLE_VULKAN_LOOKUP:
        call->integers[2] = hooked_call->target;
        hooked_call->target = (uintptr_t)look_up_in_vulkan;
        break;
    case ROLE_LOOKUP:
        if ((void *)call->integers[0] == RTLD_NEXT || (void *)call->integers[0] == RTLD_DEFAULT)
            show_real_caller(call);
        patching_see_lookup(context);
        break;
    default:
        show_real_caller(call);
    }
}
