#include "analysis/waits/blocking_call.h"

#include "analysis/languages.h"
#include "analysis/own_code.h"
#include "analysis/patterns.h"
#include "analysis/stack_walk.h"
#include "analysis/waits/lock_names.h"
#include "patterns/gl_names.h"

#include <string.h>

enum {
    WRAPPING_FRAMES = 6, // a language's own wrappers take up to this many
    NAMING_FRAMES = 3,   // a function further out only has a lock, and does not wait for it
    LOCK_MANAGER_FRAMES = 12,
};

static const char *const system_modules[] = {
    "\\[kernel]",        "\\[vdso]",
    "*/libc.so*",        "*/libc-2*",
    "*/libpthread[.-]*", "*/ld-musl-*",
    "*/ntdll.dll",       "*/[Kk][Ee][Rr][Nn][Ee][Ll][3Bb]*.[Dd][Ll][Ll]",
};

// Go calls the kernel without libc.
static const char go_system_calls[] = "syscall.* internal/*syscall* runtime/internal/syscall.* "
                                      "runtime.futex* runtime.usleep runtime.epollwait";

static const struct {
    const char *functions;
    enum awaited awaited;
} calls[] = {
    {"*pthread_mutex_*lock* *pthread_rwlock_*lock* mtx_*lock flock lockf* *lll_lock_wait*",
     AWAITS_LOCK},
    {"*pthread_cond_*wait* *pthread_barrier_wait cnd_*wait", AWAITS_CONDITION},
    {"*sem_*wait* semop semtimedop", AWAITS_SEMAPHORE},
    {"*pthread_*join* thrd_join wait wait3 wait4 wait*id system pclose", AWAITS_END},
    {"*epoll_*wait* poll ppoll __*poll_chk select pselect recv* __recv_chk msgrcv mq_*receive",
     AWAITS_INPUT},
    {"accept accept4 pause sig*wait* sigsuspend", AWAITS_CALLER},
    {"io_uring_enter io_*getevents", AWAITS_COMPLETION},
    {"*sleep", AWAITS_MAYBE_WORK},
    // Windows
    {"*EnterCriticalSection *AcquireSRWLock*", AWAITS_LOCK},
    {"*SleepConditionVariable*", AWAITS_CONDITION},
    {"*WaitOnAddress", AWAITS_FUTEX},
};

// What the frames of the kernel and of libc show.
struct inner_frames {
    const char *entered, *innermost; // the latter outside the kernel
    const char *system_call;         // by the kernel's frames, or NULL
    bool has_kernel, is_on_futex, is_on_disk;
};

static const char *module_of(const struct trace *trace, const struct trace_stack *frame) {
    return trace_module(trace, trace_location(trace, frame->location)->module)->path;
}

static const char *function_of(const struct trace *trace, const struct trace_stack *frame) {
    return outermost_symbol(trace, frame->location)->function;
}

static enum awaited awaited_by_name(const struct inner_frames *inner) {
    const char *name = inner->entered ? inner->entered : "";
    if (inner->is_on_disk)
        return AWAITS_OTHER;
    if (glob_list_matches("read readv __read_chk", name))
        return inner->has_kernel ? AWAITS_INPUT : AWAITS_MAYBE_WORK;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (glob_list_matches(calls[i].functions, name))
            return calls[i].awaited;
    // Joins and semaphores jump on to functions that a stripped libc does not name.
    if (inner->is_on_futex)
        return function_is_nameless(name) ? AWAITS_SEMAPHORE : AWAITS_FUTEX;
    return AWAITS_OTHER;
}

// The driver's own threads have no frame of the program's outside the driver's.
static const char *driver_around(const struct trace *trace, uint32_t stack) {
    const char *driver = NULL;
    for (const struct trace_stack *frame = trace_stack(trace, stack); frame->id;
         frame = trace_stack(trace, frame->caller)) {
        const char *path = module_of(trace, frame), *slash = strrchr(path, '/');
        if (glob_list_matches(GL_LIBRARIES, slash ? slash + 1 : path))
            driver = "GL driver";
        else if (glob_list_matches(VULKAN_LIBRARIES, slash ? slash + 1 : path))
            driver = "Vulkan driver";
        else if (driver && !MATCHES_ANY(path, system_modules))
            return driver;
    }
    return NULL;
}

// A thread's function may be inlined into the library's, as with std::thread.
static bool is_plumbing(const struct trace *trace, const struct trace_stack *frame) {
    static const char plumbing[] = "std::* <std::* core::* __gthread* *PyThread_acquire_lock*";
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, frame->location, &count);
    if (!glob_list_matches(plumbing, symbols[count - 1].function))
        return false;
    for (size_t i = 0; i + 1 < count; i++)
        if (*symbols[i].file && !file_is_of_language_library(symbols[i].file) &&
            !glob_list_matches(plumbing, symbols[i].function) &&
            !glob_list_matches("/usr/include/* /rust/*", symbols[i].file))
            return false;
    return true;
}

static uint32_t skip_language_library(const struct trace *trace, uint32_t stack) {
    for (const struct trace_stack *frame = trace_stack(trace, stack); frame->id;
         frame = trace_stack(trace, frame->caller))
        if (!is_plumbing(trace, frame))
            return MATCHES_ANY(module_of(trace, frame), system_modules) ? stack : frame->id;
    return stack;
}

// Go's scheduler parks the threads that it has no goroutine for, whatever the goroutines await.
static void read_go_callers(const struct trace *trace, struct blocking_call *call) {
    struct stack_walk walk = stack_walk_of(trace, call->caller);
    while (stack_walk_next(&walk) && glob_list_matches("runtime.*", walk.symbol->function)) {
        if (glob_list_matches("runtime.gcstopm runtime.stopTheWorld* runtime.gcMark*",
                              walk.symbol->function)) {
            call->awaited = AWAITS_OTHER;
            call->purpose = "garbage collector";
            call->is_known_idle = false;
            return;
        }
        call->is_known_idle |=
            glob_list_matches("runtime.stopm runtime.stoplockedm runtime.find[Rr]unnable "
                              "runtime.sysmon runtime.templateThread runtime.notetsleepg",
                              walk.symbol->function);
    }
}

// An allocator's own thread wakes now and then to give memory back, and nobody waits for it.
static bool is_of_allocators_thread(const struct trace *trace, uint32_t stack) {
    static const char entries[] = "*background_thread_entry *::ProcessBackgroundActions*";
    bool has_others = false, has_left_allocator = false;
    struct stack_walk walk = stack_walk_of(trace, stack);
    for (int depth = 0; depth < LOCK_MANAGER_FRAMES && stack_walk_next(&walk); depth++) {
        if (glob_list_matches(entries, walk.symbol->function))
            return true;
        has_left_allocator = MATCHES_ANY(walk.module, system_modules);
        has_others |= !has_left_allocator && !module_is_allocator(walk.module);
    }
    return has_left_allocator && !has_others;
}

// CPython waits on no other condition variable, and a stripped one does not name the function.
static bool is_for_gil(const struct trace *trace, const struct blocking_call *call) {
    uint32_t location = trace_stack(trace, call->caller)->location;
    const struct trace_module *module =
        trace_module(trace, trace_location(trace, location)->module);
    return call->name && strstr(call->name, "pthread_cond_") && module_is_interpreter(module) &&
           strstr(strrchr(module->path, '/'), "python");
}

static void know_lock(struct blocking_call *call, const char *kind, uint32_t telling_caller) {
    call->awaited = AWAITS_LOCK;
    call->purpose = kind;
    call->is_known_lock = true;
    call->telling_caller = telling_caller;
}

static void read_callers(const struct trace *trace, struct blocking_call *call) {
    bool may_be_any_lock = call->awaited != AWAITS_OTHER && call->awaited != AWAITS_INPUT &&
                           call->awaited != AWAITS_CALLER && call->awaited != AWAITS_END;
    struct stack_walk walk = stack_walk_of(trace, call->caller);
    uint32_t stack = call->caller;
    for (int depth = 0; depth < LOCK_MANAGER_FRAMES; depth++) {
        stack = walk.inlined ? stack : walk.rest;
        if (!stack_walk_next(&walk))
            return;
        const char *function = walk.symbol->function, *kind = lock_kind_taken_by(function);
        if (kind && call->awaited != AWAITS_OTHER) {
            know_lock(call, kind, stack);
            return;
        }
        if ((call->awaited == AWAITS_FUTEX || call->awaited == AWAITS_SEMAPHORE) &&
            depth < WRAPPING_FRAMES &&
            glob_list_matches("*::Condvar*::wait* *thread*::park* *CondVar*Wait* _queue[._]*",
                              function))
            call->awaited = AWAITS_CONDITION;
        else if (may_be_any_lock && depth < NAMING_FRAMES && function_name_says_lock(function))
            call->awaited = AWAITS_LOCK;
    }
}

struct blocking_call blocking_call_of(const struct trace *trace, uint32_t stack) {
    const struct trace_stack *frame = trace_stack(trace, stack);
    struct inner_frames inner = {0};
    for (; frame->id && (MATCHES_ANY(module_of(trace, frame), system_modules) ||
                         glob_list_matches(go_system_calls, function_of(trace, frame)));
         frame = trace_stack(trace, frame->caller)) {
        inner.entered = function_of(trace, frame);
        if (!inner.innermost && *module_of(trace, frame) != '[')
            inner.innermost = inner.entered;
        if (*module_of(trace, frame) == '[' && glob_list_matches("__*_sys_*", inner.entered))
            inner.system_call = strstr(inner.entered, "_sys_") + strlen("_sys_");
        // A kernel without names shows nothing.
        inner.has_kernel |= strcmp(inner.entered, "schedule") == 0;
        inner.is_on_futex |= strstr(inner.entered, "futex") != NULL;
        inner.is_on_disk |= strstr(inner.entered, "io_schedule") != NULL;
    }
    // libc's own work at a thread's start or end has no caller.
    if (!frame->id && inner.innermost && glob_list_matches("*clone*", inner.entered))
        inner.entered = inner.innermost;
    // weft's own work has only the kernel's frames, which name no call.
    if (frame->id && !frame->caller && strcmp(module_of(trace, frame), "[weft]") == 0)
        return (struct blocking_call){.caller = frame->id, .telling_caller = frame->id};
    // No function of libc's names a raw call.
    bool is_raw = !inner.innermost || (strcmp(inner.entered, "syscall") == 0 && !inner.is_on_futex);
    if (is_raw && inner.system_call)
        inner.entered = inner.system_call;
    else if (is_raw && !inner.has_kernel &&
             glob_list_matches("*/liburing*", module_of(trace, frame)))
        inner.entered = "io_uring_enter";
    // Without the kernel's frames, only its caller tells what a raw call is.
    struct stack_walk caller = stack_walk_of(trace, frame->id);
    if (inner.entered && strcmp(inner.entered, "syscall") == 0 && stack_walk_next(&caller))
        inner.is_on_futex |= glob_list_matches("*[Ff]utex*", caller.symbol->function);
    struct blocking_call call = {inner.entered, frame->id, awaited_by_name(&inner),
                                 .telling_caller = skip_language_library(trace, frame->id)};
    read_callers(trace, &call);
    read_go_callers(trace, &call);
    if (call.awaited == AWAITS_CONDITION || call.awaited == AWAITS_MAYBE_WORK)
        call.is_known_idle |= is_of_allocators_thread(trace, call.caller);
    if (is_for_gil(trace, &call))
        know_lock(&call, lock_kind_taken_by("take_gil"), call.caller);
    if (call.awaited == AWAITS_LOCK && !call.purpose)
        call.purpose = "lock";
    else if (inner.is_on_disk)
        call.purpose = "disk";
    else if (call.awaited != AWAITS_LOCK && driver_around(trace, call.caller))
        call.awaited = AWAITS_OTHER, call.purpose = driver_around(trace, call.caller);
    return call;
}
