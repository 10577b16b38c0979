// Has a stopped thread call a function, and return from it through a signal frame.
//
// At a stop the kernel has already set a blocked thread back to its `svc`, and forgotten the call.
#include "record/linux/patching/processor.h"
#include "record/linux/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SVC UINT32_C(0xd4000001)

enum { CALL_BYTES = 4, NUMBER = 8, EPOLL_PWAIT2 = 441 };

// The stack holds the six arguments, and above them the frame. `errno` is left as it was.
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "diversion_start:\n"
        "blr x19\n"
        "mov x21, x0\n"
        "ldr w22, [x21]\n"
        "ldp x0, x1, [sp], 16; ldp x2, x3, [sp], 16; ldp x4, x5, [sp], 16\n"
        "blr x20\n"
        "ldr w1, [x21]\n"
        "str w22, [x21]\n"
        "mov x8, 139\n" // rt_sigreturn
        "svc 0\n"
        "diversion_end:\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const uint8_t diversion_start[], diversion_end[];

const void *diversion_code(size_t *bytes) {
    *bytes = (uintptr_t)diversion_end - (uintptr_t)diversion_start;
    return diversion_start;
}

uintptr_t diversion_vector_note(void) {
    return getauxval(AT_HWCAP) & HWCAP_SVE ? NT_ARM_SVE : NT_PRFPREG;
}

static bool is_call_at(uint32_t tid, uint64_t address) {
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, (pid_t)tid, address, NULL) == SVC;
}

// -1 unless the process has exactly one.
static int only_epoll(uint32_t pid) {
    char path[64], target[32];
    snprintf(path, sizeof path, "/proc/%u/fd", pid);
    DIR *folder = opendir(path);
    int found = -1, count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target);
        if (length > 0 && memmem(target, (size_t)length, "[eventpoll]", strlen("[eventpoll]")) &&
            !count++)
            found = (int)strtol(entry->d_name, NULL, 10);
    }
    if (folder)
        closedir(folder);
    return count == 1 ? found : -1;
}

// The result has taken the place of the first argument. It is known if the thread was seen in that
// call just before the stop, or if it can be only one thing.
void thread_restart_call(struct task_id task, struct stopped_thread *thread,
                         const struct procfs_place *before) {
    struct user_regs_struct *at = &thread->registers;
    if ((int64_t)at->regs[0] != -EINTR || thread->signal ||
        !is_call_at(task.tid, at->pc - CALL_BYTES))
        return;
    bool was_seen =
        before->call == (int64_t)at->regs[NUMBER] && before->sp == at->sp && before->ip == at->pc &&
        memcmp(before->arguments + 1, at->regs + 1, sizeof before->arguments - sizeof *at->regs) ==
            0;
    int epoll =
        !was_seen && (at->regs[NUMBER] == SYS_epoll_pwait || at->regs[NUMBER] == EPOLL_PWAIT2)
            ? only_epoll(task.pid)
            : -1;
    if (!was_seen && epoll < 0)
        return;
    at->regs[0] = was_seen ? before->arguments[0] : (uint64_t)epoll;
    at->pc -= CALL_BYTES;
    thread_set_registers(task.tid, NT_PRSTATUS, at, sizeof *at);
}

struct thread_place thread_place_of(const struct stopped_thread *thread) {
    const struct user_regs_struct *at = &thread->registers;
    struct thread_place place = {.resumes_at = {at->pc, at->pc},
                                 .second_argument = at->regs[1],
                                 .was_blocked = is_call_at(thread->tid, at->pc)};
    bool is_in_call = place.was_blocked || is_call_at(thread->tid, at->pc - CALL_BYTES);
    place.call = is_in_call ? (int64_t)at->regs[NUMBER] : -1;
    memcpy(place.registers, at, offsetof(struct user_regs_struct, pstate));
    return place;
}

// As NT_ARM_SVE starts. The Z, P and FFR registers follow, or else those of NT_PRFPREG.
struct scalable_header {
    uint32_t size, most_size;
    uint16_t bytes, most_bytes; // of one vector
    uint16_t is_scalable : 1, other_flags : 15, reserved;
};

// Vectors that are too wide for the frame's own room keep their low parts alone.
static void put_vectors(const struct diversion *diversion, mcontext_t *context) {
    struct scalable_header header = {0};
    const uint8_t *saved = diversion->vectors;
    if (diversion_vector_note() == NT_ARM_SVE) {
        memcpy(&header, saved, sizeof header);
        saved += sizeof header;
    }
    struct fpsimd_context plain = {.head = {FPSIMD_MAGIC, sizeof plain}};
    size_t stride = header.is_scalable ? header.bytes : sizeof *plain.vregs;
    size_t size = header.is_scalable ? (32 * stride + 17 * stride / 8 + 15) / 16 * 16 : 32 * stride;
    for (size_t i = 0; i < 32; i++)
        memcpy(&plain.vregs[i], saved + i * stride, sizeof *plain.vregs);
    memcpy(&plain.fpsr, saved + size, sizeof plain.fpsr);
    memcpy(&plain.fpcr, saved + size + sizeof plain.fpsr, sizeof plain.fpcr);
    memcpy(context->__reserved, &plain, sizeof plain);
    struct sve_context wide = {.head = {SVE_MAGIC, (uint32_t)(sizeof wide + size)},
                               .vl = header.bytes};
    if (header.is_scalable && sizeof plain + wide.head.size < sizeof context->__reserved) {
        memcpy(context->__reserved + sizeof plain, &wide, sizeof wide);
        memcpy(context->__reserved + sizeof plain + sizeof wide, saved, size);
    }
}

struct user_regs_struct diversion_prepare(const struct diversion *diversion,
                                          const struct stopped_thread *thread, struct bytes *stack,
                                          uint64_t *stack_start) {
    struct user_regs_struct call = thread->registers;
    // Flags that make no sense have the kernel leave the thread's signal stack as it is.
    struct {
        siginfo_t cause;
        ucontext_t context;
    } frame = {.context = {.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
                           .uc_mcontext = {.sp = call.sp, .pc = call.pc, .pstate = call.pstate}}};
    memcpy(frame.context.uc_mcontext.regs, call.regs, sizeof call.regs);
    memcpy(&frame.context.uc_sigmask, &diversion->signal_mask, sizeof diversion->signal_mask);
    put_vectors(diversion, &frame.context.uc_mcontext);
    bytes_put(stack, diversion->arguments, sizeof diversion->arguments);
    bytes_put(stack, &frame, sizeof frame);

    enum { BRANCH_TYPE = 3 << 10 }; // which would have the first instruction checked
    call.sp = *stack_start = (diversion->stack_top - stack->count) & -UINT64_C(16);
    call.pc = diversion->code;
    call.pstate &= ~(uint64_t)BRANCH_TYPE;
    call.regs[19] = diversion->errno_function;
    call.regs[20] = diversion->function;
    return call;
}

bool diversion_take_result(const struct diversion *diversion, uint32_t tid, uint64_t *result,
                           int *error) {
    struct user_regs_struct at;
    size_t bytes;
    diversion_code(&bytes);
    if (!thread_get_registers(tid, NT_PRSTATUS, &at, sizeof at) || at.pc != diversion->code + bytes)
        return false;
    *result = at.regs[0];
    *error = (int)at.regs[1];
    at.pc -= CALL_BYTES;
    return thread_set_registers(tid, NT_PRSTATUS, &at, sizeof at) &&
           thread_set_registers(tid, NT_ARM_SYSTEM_CALL, &(int){-1}, sizeof(int));
}
