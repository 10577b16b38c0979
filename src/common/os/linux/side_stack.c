// Side stacks. The program's handlers must never run on one: a collector's scans from its own frame
// to the end of the thread's stack, and others never return. With signals held back, a side stack
// is given back by whoever took it, so all threads can share a few.
#include "os/os.h"
#include "stack_switch.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// libc's printf may take 64 KiB for its digits.
enum { STACK_BYTES = 192 << 10 };
enum { VALGRIND_IS_RUNNING = 0x1001, VALGRIND_HOLD_ERRORS = 0x1801 };

// At the upper end of its stack.
struct side_stack {
    _Alignas(64) struct side_stack *next;
    char *bottom;
    bool is_taken;
};

static struct side_stack *stacks;

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))
// The kernel kills a thread that causes one of these while it is blocked.
#define FAULTS                                                                                     \
    (BIT_OF(SIGSEGV) | BIT_OF(SIGBUS) | BIT_OF(SIGILL) | BIT_OF(SIGFPE) | BIT_OF(SIGTRAP) |        \
     BIT_OF(SIGSYS))

#define EACH_STACK(stack)                                                                          \
    for (struct side_stack * (stack) = __atomic_load_n(&stacks, __ATOMIC_ACQUIRE); (stack);        \
         (stack) = (stack)->next)

__attribute__((noinline)) static struct side_stack *add_stack(void) {
    char *bottom = os_map_inherited(STACK_BYTES);
    if (!bottom)
        return NULL;
    syscall(SYS_mmap, bottom, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, (off_t)0);
    struct side_stack *stack = (struct side_stack *)(bottom + STACK_BYTES) - 1;
    *stack = (struct side_stack){__atomic_load_n(&stacks, __ATOMIC_RELAXED), bottom, true};
    while (!__atomic_compare_exchange_n(&stacks, &stack->next, stack, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return stack;
}

static struct side_stack *take_stack(void) {
    EACH_STACK(stack) {
        if (!__atomic_exchange_n(&stack->is_taken, true, __ATOMIC_ACQUIRE))
            return stack;
    }
    return add_stack();
}

static bool is_on_a_side_stack(const void *address) {
    EACH_STACK(stack) {
        if ((uintptr_t)address - (uintptr_t)stack->bottom < STACK_BYTES)
            return true;
    }
    return false;
}

void os_run_aside(void (*work)(void *context), void *context) {
    uint64_t held = ~FAULTS, before = 0;
    // Valgrind takes the memory between two stacks that lie close for a frame.
    if (is_on_a_side_stack(&held) || os_has_memory_checker() ||
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &held, &before, sizeof held) != 0) {
        work(context);
        return;
    }
    struct side_stack *stack = take_stack();
    if (stack) {
        arch_call_on_stack(context, work, stack);
        __atomic_store_n(&stack->is_taken, false, __ATOMIC_RELEASE);
    } else {
        work(context);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

bool os_has_memory_checker(void) {
    return arch_ask_valgrind(VALGRIND_IS_RUNNING, 0, 0);
}

void os_hold_memory_checks(int change) {
    arch_ask_valgrind(VALGRIND_HOLD_ERRORS, (uint64_t)change, 0);
}
