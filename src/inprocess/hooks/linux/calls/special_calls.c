#include "hooks/linux/calls/special_calls.h"

#include "hooks/calls/slow_path.h"
#include "hooks/linux/calls/patching.h"

void special_call_untimed(void *context) {
    static bool is_said;
    if (!__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED))
        hook_note(
            "a process has too many call sites: calls from the others are counted but not timed, so narrow --calls");
    const struct hooked_call *hooked_call = context;
    slow_path_call(context);
    abandon_calls(hooked_call->call);
}

// A hooked function that ends in a jump to dlopen must not make weft its caller.
static void show_real_caller(struct arch_call *call) {
    if (!is_landing(call->return_address))
        return;
    abandon_calls(call);
    call->return_address = caller_of(call->return_address);
}

static void mark_frame(const char *name) {
    static struct weft_site site = {.name = ""};
    weft_hook_record(&(struct event){
        .kind = WIRE_FRAME_NAMED, .site = &site, .text = name, .length = strlen(name)});
}

void special_call_to_loader(void *context) {
    const struct hooked_call *hooked_call = context;
    struct arch_call *call = hooked_call->call;
    const struct hook *described = hook_of_stub(call->integers[0]);
    switch (hooked_call->hook->role) {
    case ROLE_CATCH:
        abandon_calls(call);
        break;
    case ROLE_FRAME:
        mark_frame((const char *)hooked_call->hook->key);
        break;
    case ROLE_DESCRIBE:
        call->integers[0] = described ? described->target : caller_of(call->integers[0]);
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
