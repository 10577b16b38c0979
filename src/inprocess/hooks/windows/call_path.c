// What every hooked call passes through.
#include "hooks/calls/gl.h"
#include "hooks/calls/quick_records.h"

#include <windows.h>

_Static_assert(ARCH_INTEGER_ARGUMENTS + ARCH_MOST_STACK_WORDS >= CALL_MAX_ARGUMENTS,
               "the stub has room for all that a signature can name");
_Static_assert(sizeof(struct gl_progress) == (GPU_SLOT - GL_SLOT) * sizeof(void *), "it fits");

// A frame that was left without unwinding, as by __builtin_longjmp, has usually been written over.
static inline bool is_inside_gl(const struct arch_call *call) {
    const struct gl_progress *outer = &gl_call;
    return outer->frame > &call->return_address &&
           (uintptr_t)outer->frame < os_stack_end((uintptr_t)call) &&
           *outer->frame == outer->landing;
}

// Only GL's signatures name all arguments. False on a stack that the system does not know, of which
// nothing tells how much can be read.
static inline bool copy_stack_arguments(struct arch_call *call) {
    uint64_t *copy = (uint64_t *)call - ARCH_MOST_STACK_WORDS;
    if (call->hook->is_gl && LIKELY(*call->hook->signature)) {
        for (int i = ARCH_INTEGER_ARGUMENTS; i < call->hook->argument_count; i++)
            *(volatile uint64_t *)copy++ = call->stack[i - ARCH_INTEGER_ARGUMENTS];
        return true;
    }
    uint64_t end = os_stack_end((uintptr_t)call), left = end - (uintptr_t)call->stack;
    if (end)
        memcpy(copy, call->stack,
               left < ARCH_MOST_STACK_WORDS * sizeof *copy ? left
                                                           : ARCH_MOST_STACK_WORDS * sizeof *copy);
    return end;
}

static void note_unknown_stack(void) {
    static bool is_said;
    if (!__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED))
        hook_note("calls from a stack that Windows does not know of are not recorded");
}

uint64_t calls_enter(struct arch_call *call) {
    struct hook *hook = call->hook;
    call->is_passed_on = -1;
    if (hook->is_gl && is_inside_gl(call))
        return hook->target;
    if (!copy_stack_arguments(call)) {
        note_unknown_stack();
        return hook->target;
    }
    call->is_passed_on = 0;
    if (hook->is_gl) {
        gl_call.frame = &call->return_address;
        gl_call.landing = call->return_address;
    }
    if (hook->role)
        gl_before(&(struct hooked_call){.call = call, .hook = hook});
    if (!LIKELY(has_quick_call(hook) && append_call(call, hook, call_value(call, hook->site))))
        slow_path_call(&(struct hooked_call){.call = call, .hook = hook});
    return hook->target;
}

void calls_leave(struct arch_call *call) {
    struct hook *hook = call->hook;
    if (!LIKELY(has_quick_return(hook) && append_return(call, hook)))
        slow_path_return(&(struct hooked_call){.call = call, .hook = hook});
    if (hook->role)
        gl_after(&(struct hooked_call){.call = call, .hook = hook});
    if (hook->is_gl)
        gl_call.frame = NULL;
}

int calls_unwind(void *exception, char *stack_pointer) {
    (void)exception;
    const struct arch_call *call = (const void *)(stack_pointer + ARCH_OUTGOING_BYTES);
    abandon_calls(call);
    if (call->hook->is_gl)
        gl_call.frame = NULL;
    return ExceptionContinueSearch;
}
