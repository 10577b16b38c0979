#include "record/leak_scan.h"

#include "base/memory.h"
#include "os/host.h"
#include "record/linux/procfs.h"
#include "record/linux/scan/marking.h"
#include "record/linux/scan/remote_memory.h"
#include "registers.h"

#include <errno.h>

static const char ended_early[] = "the process ended during the scan";

struct leak_scan {
    struct leak_scan_request request;
    struct paused_process process;
    const char *failure;
    uint32_t stage; // enum leak_scan_stage
    bool is_alone;
    uint32_t is_given; // 1 once the inventory has come, or never will; only the drain writes it
    pthread_t thread;
};

static void enter(struct leak_scan *scan, enum leak_scan_stage stage) {
    // Release: the drain sees the stage only after the work that it stands for.
    __atomic_store_n(&scan->stage, stage, __ATOMIC_RELEASE);
    wire_ring_doorbell(scan->request.memory);
}

// False if the thread had stopped waiting.
static bool end_pause(uint32_t *answer) {
    // The exiting thread stores the same when it gives up, so the old value tells who was first.
    uint32_t before = __atomic_exchange_n(answer, WIRE_PAUSE_IS_OVER, __ATOMIC_SEQ_CST);
    os_wake_all(answer);
    return before != WIRE_PAUSE_IS_OVER;
}

// The pid comes from shared memory, so nothing is done to a process without the password.
static const char *read_state(struct leak_scan *scan) {
    struct paused_process *process = &scan->process;
    if (!process->task.pid || !process->task.tid)
        return "the process could not be found from outside its pid namespace";
    if (!remote_read(process->task.tid, scan->request.state, &process->state,
                     sizeof process->state))
        return errno == ESRCH ? ended_early : "the recorder may not read the process's memory";
    return process->state.password == scan->request.password ? NULL : ended_early;
}

// The frames that run exit's handlers lie where those of main did, and have gaps with its old
// values. The program's stack starts with the registers that are saved by the first of them.
static uint64_t find_stack_start(const struct paused_process *process) {
    enum { EXIT_CODE_BYTES = 40, MOST_WORDS_TO_EXIT = 64 };
    const struct exit_state *state = &process->state;
    uint64_t words[MOST_WORDS_TO_EXIT], slot = state->return_slot;
    size_t count = state->exit_code ? MOST_WORDS_TO_EXIT : 0, at = 0;
    while (count && !remote_read(process->task.tid, slot, words, count * sizeof *words))
        count--;
    while (at < count && arch_return_address(words[at]) - state->exit_code - 1 >= EXIT_CODE_BYTES)
        at++;
    return slot + (at < count ? at : 0) * sizeof *words -
           ARCH_WORDS_SAVED_BELOW_RETURN * sizeof *words;
}

static const char *look_for_leaks(struct leak_scan *scan) {
    struct paused_process *process = &scan->process;
    const char *failure = read_state(scan);
    if (!failure && !scan->is_alone)
        failure = threads_stop(&process->others, process->task);
    if (failure)
        return failure;
    if (!scan->is_alone)
        enter(scan, LEAK_SCAN_HAS_STOPPED_THREADS);
    process->stack_start = find_stack_start(process);
    process->layout = layout_read(process->task.tid, process->state.allocator);
    if (!process->layout.regions.count)
        return "the recorder may not read the process's mappings";
    while (!__atomic_load_n(&scan->is_given, __ATOMIC_ACQUIRE))
        os_wait_while(&scan->is_given, 0, 1000 * 1000);
    if (!process->inventory)
        return "the recording ended first";
    return !process->inventory->pools.count || mark_blocks(process) ? NULL : ended_early;
}

static void *run(void *argument) {
    struct leak_scan *scan = argument;
    scan->failure = look_for_leaks(scan);
    if (!end_pause(scan->request.answer) && !scan->failure)
        scan->failure = "the process did not wait for the end of the scan";
    threads_let_go(&scan->process.others);
    layout_free(&scan->process.layout);
    enter(scan, LEAK_SCAN_DONE);
    return NULL;
}

struct leak_scan *leak_scan_start(const struct leak_scan_request *request) {
    if (__atomic_exchange_n(request->answer, WIRE_PAUSE_IS_HEARD, __ATOMIC_SEQ_CST) ==
        WIRE_PAUSE_IS_OVER) {
        end_pause(request->answer);
        return NULL;
    }
    struct leak_scan *scan = memory_zeroed(1, sizeof *scan);
    scan->request = *request;
    scan->process.task = request->task;
    if (request->has_inner_tid)
        scan->process.task.tid = task_outer_tid(request->task.pid, request->task.tid);
    struct tids tids = procfs_threads(request->task.pid);
    scan->is_alone = tids.count == 1;
    ARRAY_FREE(&tids);
    scan->stage = scan->is_alone ? LEAK_SCAN_WANTS_BLOCKS : LEAK_SCAN_BUSY;
    if (helper_thread_start(&scan->thread, "weft-scan", run, scan) == 0)
        return scan;
    end_pause(request->answer);
    free(scan);
    return NULL;
}

enum leak_scan_stage leak_scan_stage(const struct leak_scan *scan) {
    enum leak_scan_stage stage = __atomic_load_n(&scan->stage, __ATOMIC_ACQUIRE);
    return scan->is_given && stage != LEAK_SCAN_DONE ? LEAK_SCAN_BUSY : stage;
}

void leak_scan_give(struct leak_scan *scan, struct heap_inventory *inventory) {
    scan->process.inventory = inventory;
    // Release: hands the inventory to the scan's thread. The join hands it back.
    __atomic_store_n(&scan->is_given, 1, __ATOMIC_RELEASE);
    os_wake_all(&scan->is_given);
}

const char *leak_scan_finish(struct leak_scan *scan) {
    if (!scan->is_given)
        leak_scan_give(scan, NULL);
    pthread_join(scan->thread, NULL);
    const char *failure = scan->failure;
    free(scan);
    return failure;
}
