#include "record/linux/patching/remote_call.h"

#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/procfs.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    POLL_US = 20,
    PATIENCE_MS = 3000,
    ALONE_MS = 20, // after which the other threads go on in any case
    MOST_VECTOR_BYTES = 16 << 10,
    STACK_MARGIN_BYTES = 128, // which even a function in a system call may be using
    CALL_STOP = SIGTRAP | 0x80,
};

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))
// No handler may run in the midst of the call. The kernel kills a thread that has these blocked.
#define HELD_SIGNALS ~(BIT_OF(SIGSEGV) | BIT_OF(SIGBUS) | BIT_OF(SIGSYS) | BIT_OF(SIGTRAP))

// The rest of the last page of a module's code is executable, and never used.
static uint64_t place_code(const struct process_image *image) {
    size_t bytes;
    const void *code = diversion_code(&bytes);
    uint64_t page = host_page_bytes();
    ARRAY_EACH (module, &image->modules) {
        if (!module->plan->is_libc && !module->is_loader && !module->is_program)
            continue;
        ARRAY_EACH (segment, &module->file->segments) {
            uint64_t end = (module->bias + segment->p_vaddr + segment->p_memsz + 3) / 4 * 4;
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && -end % page >= bytes &&
                process_image_poke(image, end, code, bytes))
                return end;
        }
    }
    return 0;
}

static bool set_mask(uint32_t tid, uint64_t mask) {
    return ptrace(PTRACE_SETSIGMASK, (pid_t)tid, sizeof mask, &mask) == 0;
}

// A lock that the call needs may be held by one of the stopped threads.
static bool await_stop(const struct remote_caller *caller, uint64_t start_ns, siginfo_t *cause) {
    struct task_id task = {caller->image->pid, caller->thread->tid};
    for (bool is_alone = true; ptrace(PTRACE_GETSIGINFO, (pid_t)task.tid, NULL, cause) != 0;) {
        uint64_t elapsed_ms = (os_clock_ns() - start_ns) / NS_PER_MS;
        struct procfs_stat stat;
        if (elapsed_ms > PATIENCE_MS || !procfs_read_stat(task, &stat) || stat.state == 'Z')
            return false;
        if (is_alone && (stat.state == 'S' || elapsed_ms > ALONE_MS)) {
            threads_resume(caller->threads, caller->thread);
            is_alone = false;
        }
        usleep(POLL_US);
    }
    return true;
}

static int signal_to_pass_on(const siginfo_t *cause) {
    return cause->si_code == CALL_STOP || cause->si_code >> 8 == PTRACE_EVENT_STOP
               ? 0
               : cause->si_signo;
}

static bool await_result(const struct remote_caller *caller, const struct diversion *diversion,
                         struct remote_call *call) {
    uint32_t tid = caller->thread->tid;
    uint64_t start_ns = os_clock_ns();
    siginfo_t cause = {.si_code = CALL_STOP};
    do {
        if (ptrace(PTRACE_SYSCALL, (pid_t)tid, NULL, (uintptr_t)signal_to_pass_on(&cause)) != 0 ||
            !await_stop(caller, start_ns, &cause))
            return false;
    } while (cause.si_code != CALL_STOP ||
             !diversion_take_result(diversion, tid, &call->result, &call->error));
    // Only from a stop like the first does the kernel make an interrupted call again, as it would
    // have: with what was left of its timeout, or not at all if a signal has come.
    return ptrace(PTRACE_INTERRUPT, (pid_t)tid, NULL, NULL) == 0 &&
           ptrace(PTRACE_CONT, (pid_t)tid, NULL, NULL) == 0 && await_stop(caller, start_ns, &cause);
}

static bool divert(const struct remote_caller *caller, const struct diversion *diversion) {
    struct bytes stack = {0};
    uint64_t start;
    struct user_regs_struct registers =
        diversion_prepare(diversion, caller->thread, &stack, &start);
    uint32_t tid = caller->thread->tid;
    bool is_diverted = process_image_poke(caller->image, start, stack.items, stack.count) &&
                       thread_set_registers(tid, NT_PRSTATUS, &registers, sizeof registers) &&
                       set_mask(tid, diversion->signal_mask | HELD_SIGNALS);
    ARRAY_FREE(&stack);
    return is_diverted;
}

// Until the last step, the thread would still return through the frame.
static bool put_back(const struct stopped_thread *thread, const struct diversion *diversion) {
    return thread_set_registers(thread->tid, diversion_vector_note(), diversion->vectors,
                                diversion->vector_bytes) &&
           set_mask(thread->tid, diversion->signal_mask) &&
           thread_set_registers(thread->tid, NT_PRSTATUS, &thread->registers,
                                sizeof thread->registers);
}

bool remote_call(const struct remote_caller *caller, struct remote_call *call,
                 struct error *error) {
    const struct process_image *image = caller->image;
    const struct stopped_thread *thread = caller->thread;
    _Alignas(64) uint8_t vectors[MOST_VECTOR_BYTES];
    size_t text_bytes = call->text ? strlen(call->text) + 1 : 0;
    struct diversion diversion = {
        .errno_function = process_image_helper(image, HELPER_ERRNO),
        .function = process_image_helper(image, call->function),
        .stack_top = thread->stack_start - STACK_MARGIN_BYTES - text_bytes,
        .vectors = vectors,
        .vector_bytes =
            thread_get_registers(thread->tid, diversion_vector_note(), vectors, sizeof vectors)};
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        diversion.arguments[i] =
            call->arguments[i] == REMOTE_TEXT ? diversion.stack_top : call->arguments[i];
    if (!diversion.function)
        return error_set(error, "its libc is too old, or is not glibc");
    if (procfs_has_shadow_stack((struct task_id){image->pid, thread->tid}))
        return error_set(error, "it has a shadow stack");
    if (!(diversion.code = place_code(image)))
        return error_set(error, "the kernel does not let its code be written to");
    return (diversion.vector_bytes &&
            ptrace(PTRACE_GETSIGMASK, (pid_t)thread->tid, sizeof diversion.signal_mask,
                   &diversion.signal_mask) == 0 &&
            process_image_poke(image, diversion.stack_top, call->text ? call->text : "",
                               text_bytes) &&
            divert(caller, &diversion) && await_result(caller, &diversion, call) &&
            put_back(thread, &diversion)) ||
           error_set(error, "the thread that was to load the hooks has ended, or is held up");
}
