#include "analysis/waits/blocking_call.h"

#include "analysis/patterns.h"

#include <string.h>

enum { FRAMES_THAT_TELL = 4 }; // a language's own wrappers take up to this many

static const char *const system_modules[] = {
    "\\[kernel]", "\\[vdso]", "*/libc.so*", "*/libc-2*", "*/libpthread[.-]*", "*/ld-musl-*",
};

static const char *const calls_that_await_work[] = {
    "*pthread_cond_*wait*",
    "*pthread_barrier_wait",
    "cnd_*wait",
    "*sem_*wait*",
    "*pthread_*join*",
    "thrd_join",
    "*epoll_*wait*",
    "poll",
    "ppoll",
    "__*poll_chk",
    "select",
    "pselect",
    "accept",
    "accept4",
    "pause",
    "sig*wait*",
    "sigsuspend",
    "wait",
    "wait[34]",
    "wait*id",
    "*::Condvar*::wait*",
    "*thread*::park*",
};

// These await work about as often as they hold a thread up.
static const char *const calls_that_may_await_work[] = {
    "read", "readv", "recv*", "__read_chk", "__recv_chk", "*sleep",
};

static bool is_system_frame(const struct trace *trace, const struct trace_stack *frame) {
    const char *path = trace_module(trace, trace_location(trace, frame->location)->module)->path;
    return MATCHES_ANY(path, system_modules);
}

static bool awaits_work(const struct trace *trace, const struct trace_stack *frame) {
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, frame->location, &count);
    for (size_t i = 0; i < count; i++)
        if (MATCHES_ANY(symbols[i].function, calls_that_await_work))
            return true;
    return false;
}

static const char *function_of(const struct trace *trace, const struct trace_stack *frame) {
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, frame->location, &count);
    return symbols[count - 1].function;
}

struct blocking_call blocking_call_of(const struct trace *trace, uint32_t stack) {
    const struct trace_stack *entered = NULL, *frame = trace_stack(trace, stack);
    bool is_on_futex = false, is_on_disk = false;
    for (; frame->id && is_system_frame(trace, frame); frame = trace_stack(trace, frame->caller)) {
        entered = frame;
        is_on_futex |= strstr(function_of(trace, frame), "futex") != NULL;
        is_on_disk |= strstr(function_of(trace, frame), "io_schedule") != NULL;
    }
    struct blocking_call call = {.caller = frame->id};
    if (entered) {
        call.name = function_of(trace, entered);
        // Joins and semaphores jump on to functions that a stripped libc does not name.
        call.awaits_work = awaits_work(trace, entered) || (is_on_futex && strstr(call.name, "+0x"));
        call.may_await_work = !is_on_disk && MATCHES_ANY(call.name, calls_that_may_await_work);
    }
    for (int i = 0; i < FRAMES_THAT_TELL && frame->id && !call.awaits_work; i++) {
        call.awaits_work = awaits_work(trace, frame);
        frame = trace_stack(trace, frame->caller);
    }
    return call;
}
