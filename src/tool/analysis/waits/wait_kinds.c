#include "analysis/waits/wait_kinds.h"

#include "analysis/stack_walk.h"
#include "analysis/waits/blocking_call.h"
#include "base/array.h"
#include "base/memory.h"
#include "patterns/glob.h"

// The first that any frame of the kernel's matches.
static const struct {
    const char *functions;
    enum trace_wait_kind kind;
} kernel_kinds[] = {
    {"handle_mm_fault *_page_fault do_mem_abort", WAIT_FOR_PAGE},
    {"rwsem_down_* __mutex_lock*", WAIT_FOR_MUTEX},
    {"*pipe_read *pipe_write pipe_wait* fifo_open", WAIT_FOR_PIPE},
    {"eventfd_read", WAIT_FOR_EVENT},
    {"sock_*msg* sock_*_iter *_sys_recv* *_sys_send* *_sys_accept* *_sys_connect*",
     WAIT_FOR_SOCKET},
    {"io_cqring_wait* *_sys_io_uring_enter", WAIT_FOR_RING},
    {"do_nanosleep timerfd_read*", WAIT_FOR_TIME},
    {"do_wait", WAIT_FOR_CHILD},
    {"*sigsuspend *sigtimedwait signalfd_read*", WAIT_FOR_SIGNAL},
    {"locks_lock_inode_wait fcntl_setlk", WAIT_FOR_FILE_LOCK},
    {"*io_schedule* vfs_* *_sys_f*sync do_sys_open*", WAIT_FOR_FILE},
};

static enum trace_wait_kind kind_in_kernel(const struct trace *trace, uint32_t stack) {
    size_t best = COUNT_OF(kernel_kinds);
    for (struct stack_walk walk = stack_walk_of(trace, stack);
         stack_walk_next(&walk) && strcmp(walk.module, "[kernel]") == 0;)
        for (size_t i = 0; i < best; i++)
            if (glob_list_matches(kernel_kinds[i].functions, walk.symbol->function))
                best = i;
    return best < COUNT_OF(kernel_kinds) ? kernel_kinds[best].kind : WAIT_FOR_UNKNOWN;
}

static enum trace_wait_kind kind_of_call(const struct blocking_call *call) {
    const char *name = call->name ? call->name : "";
    switch (call->awaited) {
    case AWAITS_LOCK:
        return WAIT_FOR_MUTEX;
    case AWAITS_FUTEX:
        return WAIT_FOR_FUTEX;
    case AWAITS_SEMAPHORE:
        return strstr(name, "sem") ? WAIT_FOR_SEMAPHORE : WAIT_FOR_UNKNOWN;
    case AWAITS_CONDITION:
        return WAIT_FOR_CONDITION;
    case AWAITS_END:
        return strstr(name, "join") ? WAIT_FOR_THREAD : WAIT_FOR_CHILD;
    default:
        return strstr(name, "sleep") ? WAIT_FOR_TIME : WAIT_FOR_UNKNOWN;
    }
}

struct meanings {
    struct wait_meaning *items; // by stack
    size_t count, capacity;
};

static void *create(struct trace *trace) {
    struct meanings *meanings = memory_zeroed(1, sizeof *meanings);
    ARRAY_EXTEND(meanings, (size_t)trace_last_id(trace, TRACE_STACKS) + 1);
    return meanings;
}

static void destroy(void *made) {
    ARRAY_FREE((struct meanings *)made);
    free(made);
}

const struct wait_meaning *wait_meaning_of(struct trace *trace, uint32_t stack) {
    static const struct trace_derivation derivation = {create, destroy};
    struct meanings *meanings = trace_derived(trace, &derivation);
    struct wait_meaning *meaning = &meanings->items[stack < meanings->count ? stack : 0];
    if (meaning->is_known || meaning == meanings->items)
        return meaning;
    struct blocking_call call = blocking_call_of(trace, stack);
    enum trace_wait_kind kind = kind_in_kernel(trace, stack);
    *meaning =
        (struct wait_meaning){.is_known = true,
                              .is_lock = call.awaited == AWAITS_LOCK,
                              .is_condition = call.awaited == AWAITS_CONDITION,
                              .is_in_gl = call.purpose && strstr(call.purpose, " driver"),
                              .is_in_vulkan = call.purpose && strstr(call.purpose, "Vulkan driver"),
                              .is_kernels_own = kind == WAIT_FOR_PAGE || kind == WAIT_FOR_MUTEX,
                              .kind = kind ? kind : kind_of_call(&call),
                              .lock_kind = kind == WAIT_FOR_MUTEX ? "kernel lock"
                                           : call.is_known_lock   ? call.purpose
                                                                  : NULL};
    return meaning;
}
