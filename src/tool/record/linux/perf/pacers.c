#include "record/linux/perf/pacers.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/linux/sample_signal.h"
#include "record/linux/perf/ring.h"
#include "record/linux/procfs.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_PACERS = 512, LEAST_QUEUE = 4096, UNANSWERED_SIGNALS = 512, SAMPLES_PER_TOP_UP = 32 };
// A handler takes some microseconds, and must leave the thread time to run.
#define SHORTEST_PERIOD_NS (100 * NS_PER_US)

struct pacer {
    int fd; // -1 if the thread can have none
    uint32_t samples;
    uint64_t answered;
};

// A real-time kernel sends the signal later, from a thread of its own.
static bool is_safe_to_signal(struct task_id task) {
    struct rlimit queue;
    return access("/sys/kernel/realtime", F_OK) != 0 && procfs_catches(task, SAMPLE_SIGNAL) &&
           (prlimit((pid_t)task.pid, RLIMIT_SIGPENDING, NULL, &queue) != 0 ||
            queue.rlim_cur >= LEAST_QUEUE);
}

// 0 if the ticks are enough. Together they come a little faster than the kernel's samples, which
// so never stay in step with them, always falling into the handler.
static int64_t period_of_pacers(int64_t period_ns) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    double hz = 1e9 / (double)period_ns, missing_hz = hz * 65 / 64 - 1e9 / (double)tick.tv_nsec;
    return missing_hz < hz / 8 ? 0 : max_i64((int64_t)(1e9 / missing_hz), SHORTEST_PERIOD_NS);
}

// The handler is looked for after the event is open, so an exec has either taken the handler away
// or will remove the event.
static int open_event(const struct pacers *pacers, struct task_id task) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period =
                                             (uint64_t)period_of_pacers(pacers->period_ns),
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .remove_on_exec = 1};
    int fd = attributes.sample_period ? perf_event_open(&attributes, task.tid, -1) : -1;
    if (fd < 0)
        return -1;
    if (is_safe_to_signal(task) && fcntl(fd, F_SETSIG, SAMPLE_SIGNAL) == 0 &&
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)task.tid}) == 0 &&
        fcntl(fd, F_SETFL, O_ASYNC) == 0 &&
        ioctl(fd, PERF_EVENT_IOC_REFRESH, UNANSWERED_SIGNALS) == 0)
        return fd;
    close(fd);
    return -1;
}

// A fixed period would keep finding a program that has a cycle of that length in the same phase.
static void vary_period(const struct pacers *pacers, const struct pacer *pacer) {
    static const int percents[] = {93, 107, 97, 104, 90, 111};
    int percent = percents[pacer->samples / SAMPLES_PER_TOP_UP % COUNT_OF(percents)];
    uint64_t period_ns = (uint64_t)(period_of_pacers(pacers->period_ns) * percent / 100);
    ioctl(pacer->fd, PERF_EVENT_IOC_PERIOD, &period_ns);
}

void pacers_see_sample(struct pacers *pacers, struct task_id task,
                       const struct trace_sample *sample) {
    struct pacer *pacer = map_get_pointer(&pacers->by_tid, task.tid);
    if (!pacer && pacers->by_tid.count < MOST_PACERS &&
        script_stacks_runs_script(pacers->scripts, sample->stack)) {
        pacer = memory_zeroed(1, sizeof *pacer);
        *pacer = (struct pacer){
            .fd = open_event(pacers, task),
            .answered = script_stacks_count_signals(pacers->scripts, sample->thread, 0)};
        map_put(&pacers->by_tid, task.tid, (uintptr_t)pacer);
    }
    if (!pacer || pacer->fd < 0 || ++pacer->samples % SAMPLES_PER_TOP_UP)
        return;
    uint64_t answered = script_stacks_count_signals(pacers->scripts, sample->thread, 0);
    if (answered > pacer->answered)
        ioctl(pacer->fd, PERF_EVENT_IOC_REFRESH,
              (int)min_u64(answered - pacer->answered, UNANSWERED_SIGNALS));
    pacer->answered = answered;
    vary_period(pacers, pacer);
}

static void destroy(struct pacer *pacer) {
    if (pacer && pacer->fd >= 0)
        close(pacer->fd);
    free(pacer);
}

void pacers_forget(struct pacers *pacers, uint32_t tid) {
    destroy((void *)(uintptr_t)map_remove(&pacers->by_tid, tid));
}

void pacers_free(struct pacers *pacers) {
    MAP_EACH (entry, &pacers->by_tid)
        destroy((void *)(uintptr_t)entry->value);
    map_free(&pacers->by_tid);
}
