// Has a stopped thread call a function, and return from it through a signal frame.
#include "base/numbers.h"
#include "record/linux/patching/processor.h"
#include "stopped_thread.h"

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

enum {
    CALL_BYTES = 2, // of the instruction `syscall`
    // The kernel's results for a call that it will make again: ERESTARTSYS to
    // ERESTART_RESTARTBLOCK.
    FIRST_RESTART = 512,
    LAST_RESTART = 516,
    // In the area of XSAVE.
    SOFTWARE_BYTES_AT = 464,
    FEATURES_AT = 512,
    LEGACY_AND_HEADER_BYTES = 576,
    DIRECTION_FLAG = 0x400,
};

uintptr_t diversion_vector_note(void) {
    return NT_X86_XSTATE;
}

// The stack holds the six arguments, and above them the frame. `errno` is left as it was.
__asm__(".pushsection .rodata\n"
        "diversion_start:\n"
        "call *%r12\n"
        "mov %rax, %rbx\n"
        "mov (%rbx), %ebp\n"
        "pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %r8; pop %r9\n"
        "call *%r13\n"
        "mov %rax, %rdi\n"
        "mov (%rbx), %esi\n"
        "mov %ebp, (%rbx)\n"
        "mov $15, %eax\n" // rt_sigreturn
        "syscall\n"
        "diversion_end:\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const uint8_t diversion_start[], diversion_end[];

const void *diversion_code(size_t *bytes) {
    *bytes = (uintptr_t)diversion_end - (uintptr_t)diversion_start;
    return diversion_start;
}

static bool will_restart(const struct user_regs_struct *at) {
    return arch_stopped_in_call(at) && -at->rax >= FIRST_RESTART && -at->rax <= LAST_RESTART;
}

void thread_restart_call(struct task_id task, struct stopped_thread *thread,
                         const struct procfs_place *before) {
    (void)before;
    enum { RESTART_UNLESS_HANDLED = 514 }; // the kernel's ERESTARTNOHAND
    struct user_regs_struct *at = &thread->registers;
    if (!arch_stopped_in_call(at) || (int64_t)at->rax != -EINTR)
        return;
    at->rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    thread_set_registers(task.tid, NT_PRSTATUS, at, sizeof *at);
}

struct thread_place thread_place_of(const struct stopped_thread *thread) {
    const struct user_regs_struct *at = &thread->registers;
    return (struct thread_place){
        .registers = {at->rax, at->rdx, at->rcx, at->rbx, at->rsi, at->rdi, at->rbp, at->rsp,
                      at->r8, at->r9, at->r10, at->r11, at->r12, at->r13, at->r14, at->r15,
                      at->rip},
        .resumes_at = {at->rip, at->rip - (will_restart(at) ? CALL_BYTES : 0)},
        .call = (int64_t)at->orig_rax,
        .second_argument = at->rsi,
        .was_blocked = will_restart(at)};
}

// The kernel refuses an area that is larger than what the thread has been granted.
static uint32_t bytes_in_use(uint64_t features) {
    uint32_t bytes = LEGACY_AND_HEADER_BYTES;
    for (unsigned feature = 2; feature < 63; feature++) {
        unsigned size, offset, unused;
        if (features >> feature & 1 &&
            __get_cpuid_count(13, feature, &size, &offset, &unused, &unused))
            bytes = (uint32_t)max_u64(bytes, offset + size);
    }
    return bytes;
}

// As the kernel marks them in a signal frame: see struct _fpx_sw_bytes.
static struct bytes vectors_for_frame(const struct diversion *diversion) {
    uint64_t features;
    memcpy(&features, (const char *)diversion->vectors + FEATURES_AT, sizeof features);
    uint32_t size = (uint32_t)min_u64(bytes_in_use(features), diversion->vector_bytes);
    struct bytes area = {0};
    bytes_put(&area, diversion->vectors, size);
    bytes_put(&area, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    struct _fpx_sw_bytes marks = {FP_XSTATE_MAGIC1, (uint32_t)area.count, features | 3, size, {0}};
    memcpy(area.items + SOFTWARE_BYTES_AT, &marks, sizeof marks);
    return area;
}

static ucontext_t context_for_frame(const struct user_regs_struct *at, uint64_t signal_mask,
                                    uint64_t vectors) {
    bool restarts = will_restart(at);
    const uint64_t general[] = {[REG_R8] = at->r8,
                                [REG_R9] = at->r9,
                                [REG_R10] = at->r10,
                                [REG_R11] = at->r11,
                                [REG_R12] = at->r12,
                                [REG_R13] = at->r13,
                                [REG_R14] = at->r14,
                                [REG_R15] = at->r15,
                                [REG_RDI] = at->rdi,
                                [REG_RSI] = at->rsi,
                                [REG_RBP] = at->rbp,
                                [REG_RBX] = at->rbx,
                                [REG_RDX] = at->rdx,
                                [REG_RCX] = at->rcx,
                                [REG_RSP] = at->rsp,
                                [REG_EFL] = at->eflags,
                                [REG_RAX] = restarts ? at->orig_rax : at->rax,
                                [REG_RIP] = at->rip - (restarts ? CALL_BYTES : 0),
                                [REG_CSGSFS] = at->cs | at->ss << 48};
    // Flags that make no sense have the kernel leave the thread's signal stack as it is.
    ucontext_t context = {.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
                          .uc_mcontext.fpregs = (void *)vectors};
    memcpy(context.uc_mcontext.gregs, general, sizeof general);
    memcpy(&context.uc_sigmask, &signal_mask, sizeof signal_mask);
    return context;
}

struct user_regs_struct diversion_prepare(const struct diversion *diversion,
                                          const struct stopped_thread *thread, struct bytes *stack,
                                          uint64_t *stack_start) {
    struct bytes vectors = vectors_for_frame(diversion);
    uint64_t vectors_at = (diversion->stack_top - vectors.count) & -UINT64_C(64);
    ucontext_t context = context_for_frame(&thread->registers, diversion->signal_mask, vectors_at);
    *stack_start = ((vectors_at - sizeof context) & -UINT64_C(16)) - sizeof diversion->arguments;
    bytes_put(stack, diversion->arguments, sizeof diversion->arguments);
    bytes_put(stack, &context, sizeof context);
    ARRAY_EXTEND(stack, vectors_at - *stack_start);
    bytes_put(stack, vectors.items, vectors.count);
    ARRAY_FREE(&vectors);

    struct user_regs_struct call = thread->registers;
    call.rip = diversion->code;
    call.rsp = *stack_start;
    call.r12 = diversion->errno_function;
    call.r13 = diversion->function;
    call.orig_rax = UINT64_MAX; // no system call is to be made again
    call.eflags &= ~(uint64_t)DIRECTION_FLAG;
    return call;
}

bool diversion_take_result(const struct diversion *diversion, uint32_t tid, uint64_t *result,
                           int *error) {
    struct user_regs_struct at;
    size_t bytes;
    diversion_code(&bytes);
    if (!thread_get_registers(tid, NT_PRSTATUS, &at, sizeof at) ||
        at.rip != diversion->code + bytes)
        return false;
    *result = at.rdi;
    *error = (int)at.rsi;
    at.orig_rax = UINT64_MAX;
    at.rax = SYS_rt_sigreturn;
    at.rip -= CALL_BYTES;
    return thread_set_registers(tid, NT_PRSTATUS, &at, sizeof at);
}
