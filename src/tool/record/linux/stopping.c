// The recorder's main thread may consume the reports of stops, so these are found by asking.
#include "record/linux/stopping.h"

#include "base/map.h"
#include "base/numbers.h"
#include "os/os.h"
#include "record/linux/procfs.h"
#include "stopped_thread.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

enum { POLL_US = 50, PATIENCE_MS = 2000, MOMENT_MS = 100, MOST_VECTOR_WORDS = 66 };

static uint64_t in_ms(uint64_t ms) {
    return os_clock_ns() + ms * NS_PER_MS;
}

size_t thread_get_registers(uint32_t tid, uintptr_t note, void *registers, size_t size) {
    struct iovec room = {registers, size};
    return ptrace(PTRACE_GETREGSET, (pid_t)tid, note, &room) == 0 ? room.iov_len : 0;
}

bool thread_set_registers(uint32_t tid, uintptr_t note, const void *registers, size_t size) {
    return ptrace(PTRACE_SETREGSET, (pid_t)tid, note, &(struct iovec){(void *)registers, size}) ==
           0;
}

static void keep_words(struct stopped_threads *threads, const void *words, size_t bytes) {
    size_t count = threads->registers.count;
    ARRAY_EXTEND(&threads->registers, count + bytes / sizeof(uint64_t));
    memcpy(threads->registers.items + count, words, bytes - bytes % sizeof(uint64_t));
}

static bool take_if_stopped(struct stopped_threads *threads, struct task_id task,
                            const struct procfs_place *before) {
    uint32_t tid = task.tid;
    struct user_regs_struct registers;
    siginfo_t cause;
    if (!thread_get_registers(tid, NT_PRSTATUS, &registers, sizeof registers) ||
        ptrace(PTRACE_GETSIGINFO, (pid_t)tid, NULL, &cause) != 0)
        return false;
    bool is_event = cause.si_code >> 8 == PTRACE_EVENT_STOP;
    struct stopped_thread thread = {.tid = tid,
                                    .signal = is_event ? 0 : cause.si_signo,
                                    .is_halted = is_event && cause.si_signo != SIGTRAP,
                                    .stack_start = arch_stopped_stack_start(&registers),
                                    .thread_pointer = arch_stopped_thread_pointer(&registers),
                                    .registers = registers};
    thread_restart_call(task, &thread, before);
    if (!thread.thread_pointer)
        thread_get_registers(tid, ARCH_THREAD_POINTER_NOTE, &thread.thread_pointer,
                             sizeof(uint64_t));
    ARRAY_PUSH(&threads->all, thread);
    keep_words(threads, &registers, sizeof registers);
    uint64_t vectors[MOST_VECTOR_WORDS];
    if (!arch_stopped_in_call(&registers))
        keep_words(threads, vectors,
                   thread_get_registers(tid, NT_PRFPREG, vectors, sizeof vectors));
    return true;
}

typedef ARRAY(struct procfs_place) place_list;

// Leaves in `tids` those that are new and will stop, and adds a place for each.
static const char *interrupt_new(struct tids *tids, place_list *places, uint32_t pid,
                                 struct map *known) {
    const char *failure = NULL;
    size_t kept = 0;
    ARRAY_EACH (tid, tids) {
        if (map_get(known, *tid))
            continue;
        map_put(known, *tid, 1);
        if (ptrace(PTRACE_SEIZE, (pid_t)*tid, NULL, PTRACE_O_TRACESYSGOOD) == 0) {
            ARRAY_PUSH(places, (struct procfs_place){.call = -1});
            if (ARCH_RESULT_REPLACES_ARGUMENT)
                procfs_blocked_at((struct task_id){pid, *tid}, ARRAY_LAST(places));
            ptrace(PTRACE_INTERRUPT, (pid_t)*tid, NULL, NULL);
            tids->items[kept++] = *tid;
        } else if (procfs_is_alive((struct task_id){pid, *tid})) {
            failure = "ptrace was refused, so other threads could not be stopped";
        }
    }
    tids->count = kept;
    return failure;
}

static bool is_uninterruptible(struct task_id task) {
    struct procfs_stat stat;
    struct procfs_place place;
    return procfs_read_stat(task, &stat) && stat.state == 'D' && procfs_blocked_at(task, &place) &&
           place.call >= 0;
}

static const char *await_stops(struct stopped_threads *threads, const struct tids *tids,
                               const place_list *places, uint32_t pid, uint64_t deadline_ns) {
    const char *failure = NULL;
    ARRAY_EACH (tid, tids) {
        while (!take_if_stopped(threads, (struct task_id){pid, *tid},
                                &places->items[tid - tids->items]) &&
               procfs_is_alive((struct task_id){pid, *tid})) {
            if (threads->omits_uninterruptible && is_uninterruptible((struct task_id){pid, *tid}))
                break;
            if (os_clock_ns() > deadline_ns) {
                failure = "a thread did not stop in time";
                break;
            }
            usleep(POLL_US);
        }
    }
    return failure;
}

// A thread may start another until it has stopped.
const char *threads_stop(struct stopped_threads *threads, struct task_id task) {
    struct map known = {0};
    map_put(&known, task.tid, 1);
    const char *failure = NULL;
    for (size_t before = 0; known.count > before && !failure;) {
        before = known.count;
        struct tids tids = procfs_threads(task.pid);
        place_list places = {0};
        const char *refusal = interrupt_new(&tids, &places, task.pid, &known);
        failure = await_stops(threads, &tids, &places, task.pid, in_ms(PATIENCE_MS));
        threads->was_refused = refusal;
        failure = refusal ? refusal : failure;
        ARRAY_FREE(&tids);
        ARRAY_FREE(&places);
    }
    map_free(&known);
    return failure;
}

void threads_resume(struct stopped_threads *threads, const struct stopped_thread *kept) {
    ARRAY_EACH (thread, &threads->all)
        if (thread != kept)
            ptrace(PTRACE_DETACH, (pid_t)thread->tid, NULL, (uintptr_t)thread->signal);
}

void threads_release(struct stopped_threads *threads) {
    threads_resume(threads, NULL);
    ARRAY_FREE(&threads->all);
    ARRAY_FREE(&threads->registers);
}

// Threads that ran on would meet what the destructors have left. But the exit may need a lock of
// theirs, so they cannot be held for good.
void threads_let_go(struct stopped_threads *threads) {
    siginfo_t cause;
    for (uint64_t end_ns = in_ms(MOMENT_MS);
         threads->all.count && os_clock_ns() < end_ns &&
         ptrace(PTRACE_GETSIGINFO, (pid_t)threads->all.items->tid, NULL, &cause) == 0;)
        usleep(POLL_US);
    threads_release(threads);
}
