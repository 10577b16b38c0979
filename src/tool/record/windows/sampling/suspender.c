#include "record/windows/sampling/suspender.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/windows/sampling/watched_threads.h"

#include <intrin.h>

#define TIMES_STEP_NS (16 * NS_PER_MS)
#define LONGEST_REST_NS (5 * NS_PER_MS)

enum { TIMER_UNIT_NS = 100, HIGH_RESOLUTION_TIMER = 2 };
enum { PROCESS_RIGHTS = SYNCHRONIZE | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ };

struct suspender {
    pthread_t thread;
    HANDLE stop, timer;

    pthread_mutex_t arrivals_lock;
    ARRAY(HANDLE) arrivals;
    uint32_t refusals;

    pthread_mutex_t lock; // for all below
    struct watch_context context;
    ARRAY(struct watched_process *) processes;
};

// A thread's cycles are those of the time-stamp counter. 0 if they are not counted.
static double measure_ns_per_cycle(const struct watch_context *context) {
    ULONG64 cycles = 0;
    if (!QueryThreadCycleTime(GetCurrentThread(), &cycles) || !cycles)
        return 0;
    int64_t start_ns = watch_now_ns(context), end_ns;
    uint64_t start = __rdtsc();
    while ((end_ns = watch_now_ns(context)) < start_ns + NS_PER_MS)
        continue;
    return (double)(end_ns - start_ns) / (double)(__rdtsc() - start);
}

static void take_arrivals(struct suspender *suspender) {
    pthread_mutex_lock(&suspender->arrivals_lock);
    ARRAY_EACH (handle, &suspender->arrivals)
        ARRAY_PUSH(&suspender->processes, watched_process_create(&suspender->context, *handle));
    suspender->arrivals.count = 0;
    pthread_mutex_unlock(&suspender->arrivals_lock);
}

static void visit_all(struct suspender *suspender) {
    pthread_mutex_lock(&suspender->lock);
    take_arrivals(suspender);
    for (size_t i = suspender->processes.count; i--;) {
        struct watched_process **process = &suspender->processes.items[i];
        if (!watched_process_visit(*process)) {
            watched_process_finish(*process);
            *process = suspender->processes.items[--suspender->processes.count];
        }
    }
    pthread_mutex_unlock(&suspender->lock);
}

// False when it is time to stop.
static bool rest(const struct suspender *suspender, int64_t length_ns) {
    LARGE_INTEGER due = {.QuadPart = -max_i64(length_ns / TIMER_UNIT_NS, 1)};
    SetWaitableTimer(suspender->timer, &due, 0, NULL, NULL, FALSE);
    HANDLE objects[] = {suspender->stop, suspender->timer};
    return WaitForMultipleObjects(COUNT_OF(objects), objects, FALSE, INFINITE) == WAIT_OBJECT_0 + 1;
}

// Within a quarter of the period, so that visits do not fall in step with the program's own timers.
static int64_t next_interval_ns(int64_t period_ns, uint64_t *random) {
    *random = *random * UINT64_C(6364136223846793005) + 1;
    return period_ns * 3 / 4 + (int64_t)(*random >> 32) % (period_ns / 2);
}

static void *run(void *argument) {
    struct suspender *suspender = argument;
    const struct watch_context *context = &suspender->context;
    // A thread stays suspended for as long as this one is kept from the CPU.
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
    uint64_t random = 0;
    int64_t due_ns = watch_now_ns(context), rest_ns;
    do {
        int64_t start_ns = watch_now_ns(context);
        visit_all(suspender);
        int64_t end_ns = watch_now_ns(context);
        // However many threads there are, and whatever rate is asked, the program gets its turn.
        due_ns = max_i64(due_ns + next_interval_ns(context->totals.period_ns, &random),
                         end_ns + min_i64((end_ns - start_ns) / 2, LONGEST_REST_NS));
        rest_ns = due_ns - end_ns;
    } while (rest(suspender, rest_ns));
    return NULL;
}

static void destroy(struct suspender *suspender) {
    take_arrivals(suspender);
    ARRAY_EACH (process, &suspender->processes)
        watched_process_finish(*process);
    cpu_totals_note_shortfalls(&suspender->context.totals);
    if (suspender->refusals)
        trace_writer_note(suspender->context.options.writer,
                          "processes that weft may not open have no samples: %u",
                          suspender->refusals);
    ARRAY_FREE(&suspender->processes);
    ARRAY_FREE(&suspender->arrivals);
    stack_taker_destroy(suspender->context.taker);
    CloseHandle(suspender->stop);
    CloseHandle(suspender->timer);
    pthread_mutex_destroy(&suspender->arrivals_lock);
    pthread_mutex_destroy(&suspender->lock);
    free(suspender);
}

struct suspender *suspender_start(const struct sampler_options *options, struct guardian *guardian,
                                  struct error *error) {
    struct suspender *suspender = memory_zeroed(1, sizeof *suspender);
    pthread_mutex_init(&suspender->arrivals_lock, NULL);
    pthread_mutex_init(&suspender->lock, NULL);
    struct watch_context *context = &suspender->context;
    context->options = *options;
    context->taker = stack_taker_create(options->stacks, guardian);
    context->ns_per_cycle = measure_ns_per_cycle(context);
    context->totals =
        (struct cpu_totals){.writer = options->writer,
                            .stacks = options->stacks,
                            .period_ns = NS_PER_S / options->hz,
                            .clock_step_ns = context->ns_per_cycle ? 0 : TIMES_STEP_NS};
    suspender->stop = CreateEventW(NULL, TRUE, FALSE, NULL);
    suspender->timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (!suspender->timer) // before Windows 10 of 2018
        suspender->timer = CreateWaitableTimerW(NULL, FALSE, NULL);
    if (suspender->stop && suspender->timer &&
        helper_thread_start(&suspender->thread, "weft-sampler", run, suspender) == 0)
        return suspender;
    error_set(error, "no samples, as the sampler's thread could not be started");
    destroy(suspender);
    return NULL;
}

void suspender_follow(struct suspender *suspender, uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_RIGHTS, FALSE, pid);
    bool is_refused = !process && GetLastError() == ERROR_ACCESS_DENIED;
    pthread_mutex_lock(&suspender->arrivals_lock);
    if (process)
        ARRAY_PUSH(&suspender->arrivals, process);
    suspender->refusals += is_refused;
    pthread_mutex_unlock(&suspender->arrivals_lock);
}

void suspender_pause(struct suspender *suspender) {
    pthread_mutex_lock(&suspender->lock);
}

void suspender_resume(struct suspender *suspender) {
    pthread_mutex_unlock(&suspender->lock);
}

void suspender_finish(struct suspender *suspender) {
    SetEvent(suspender->stop);
    pthread_join(suspender->thread, NULL);
    destroy(suspender);
}
