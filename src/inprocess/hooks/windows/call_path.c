// What every hooked GL call passes through.
#include "hooks/calls/gl.h"
#include "hooks/calls/quick_records.h"

#include <windows.h>

_Static_assert(ARCH_INTEGER_ARGUMENTS + ARCH_MOST_STACK_WORDS == CALL_MAX_ARGUMENTS,
               "the stub has room for all that a signature can name");
_Static_assert(sizeof(struct gl_progress) == (GPU_SLOT - GL_SLOT) * sizeof(void *), "it fits");

// A frame that was left without unwinding, as by __builtin_longjmp, has usually been written over.
static inline bool is_inside_gl(const struct arch_call *call) {
    const struct gl_progress *outer = &gl_call;
    return outer->frame > &call->return_address &&
           (uintptr_t)outer->frame < os_stack_end((uintptr_t)call) &&
           *outer->frame == outer->landing;
}

// A function that is newer than the registry gets as many words as the stack has.
static inline int64_t stack_words(const struct arch_call *call) {
    int64_t count = call->hook->argument_count - ARCH_INTEGER_ARGUMENTS;
    if (LIKELY(*call->hook->signature))
        return count > 0 ? count : 0;
    uint64_t left = (os_stack_end((uintptr_t)call) - (uintptr_t)call->stack) / sizeof *call->stack;
    return left < ARCH_MOST_STACK_WORDS ? (int64_t)left : ARCH_MOST_STACK_WORDS;
}

uint64_t calls_enter(struct arch_call *call) {
    struct hook *hook = call->hook;
    if (is_inside_gl(call)) {
        call->stack_words = -1;
        return hook->target;
    }
    call->stack_words = stack_words(call);
    struct gl_progress *progress = &gl_call;
    progress->frame = &call->return_address;
    progress->landing = call->return_address;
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
    gl_call.frame = NULL;
}

int calls_unwind(void *exception, char *stack_pointer) {
    (void)exception;
    abandon_calls((const struct arch_call *)(stack_pointer + ARCH_OUTGOING_BYTES));
    gl_call.frame = NULL;
    return ExceptionContinueSearch;
}
