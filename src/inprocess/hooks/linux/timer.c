// Each thread that samples itself has a timer on its own CPU clock. That serves two ends:
//
// - Where perf events are denied, these are the CPU samples.
// - Otherwise they tell the script frames, which the kernel's samples lack. Such timers fire only
//   at the kernel's ticks, so the recorder adds signals up to the full rate: see perf/pacers.h.
//
// The signal is the one with which glibc makes all threads change their user id. A program can
// neither block, catch nor wait for it through libc, so all of its own signals stay its own, and
// glibc's handler ignores one that comes from elsewhere.
#include "hooks/linux/timer.h"

#include "hooks/linux/scripts/interpreters.h"
#include "hooks/linux/scripts/reader.h"
#include "hooks/linux/signal_stack.h"
#include "hooks/services.h"
#include "os/linux/known_thread_id.h"
#include "os/linux/sample_signal.h"
#include "signal_context.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_TIMER = -1, MOST_STARTING = 4096, NS_PER_S = 1000000000 };
enum { REST_PER_WORK = 19 }; // so samples of very deep stacks take at most 5% of the time
enum { YOUNG_CLOCK_NS = 4000000 };
enum { FIRST_DELAY_NS = 20000 }; // past the call that sets the timer

// The program's handlers wait, so that none runs on weft's signal stack.
#define HELD_SIGNALS                                                                               \
    (~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1) | UINT64_C(1) << (SIGSYS - 1)))

DECLARE_NEXT(_exit)
DECLARE_NEXT(sigaction)

struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// What a new thread is to run. It gives the place back as soon as it has read it.
struct start {
    bool is_taken;
    struct thread_start given;
};

static struct kernel_action own_action;
static void (*libc_handler)(int, siginfo_t *, void *);
static uint64_t period_ns; // 0 if nothing is sampled
static bool is_for_scripts;
static struct start starts[MOST_STARTING];
static __thread __attribute__((tls_model("initial-exec"))) struct {
    int id;
    uint64_t start_ns; // by the thread's CPU clock
    pid_t process;     // not that of a vfork's child, which shares this
    bool has_ended;
    uint64_t resting_until;      // in ticks
    uint64_t skipped;            // of the recorder's signals, since the last sample
    uint64_t user_ns, system_ns; // at that tick
} own_timer = {.id = NO_TIMER};

struct tick {
    const siginfo_t *info;
    ucontext_t *context;
};

static void start_timer(void);
static void delete_timer(void);

static uint64_t read_clock_ns(clockid_t clock) {
    struct timespec time = {0};
    syscall(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

// These two clocks of the calling thread advance at ticks, by where each tick found it.
enum { USER_AND_SYSTEM_CLOCK = -4, USER_CLOCK = -3 };

struct ticked {
    uint64_t user_ns, system_ns;
};

// Since the last call.
static struct ticked take_ticked_time(void) {
    uint64_t user_ns = read_clock_ns(USER_CLOCK);
    uint64_t system_ns = read_clock_ns(USER_AND_SYSTEM_CLOCK) - user_ns;
    struct ticked since = {user_ns - own_timer.user_ns, system_ns - own_timer.system_ns};
    own_timer.user_ns = user_ns;
    own_timer.system_ns = system_ns;
    return since;
}

static bool ticked_in_kernel(void) {
    struct ticked since = take_ticked_time();
    return since.system_ns > since.user_ns;
}

// A timer on that clock expires only at a tick in user mode, and so never within a system call.
static bool counts_only_user_mode(void) {
    return launch_recording.settings.flags & WIRE_TIMERS_INTERRUPT;
}

// False if that signal is to give no sample.
static bool choose_for_scripts(const struct tick *tick, struct event *event) {
    event->kind = WIRE_SCRIPT_SAMPLE;
    if (tick->info->si_code != SI_TIMER) {
        if (own_timer.id == NO_TIMER && !own_timer.has_ended) {
            start_timer();
            // The return from the handler would put back the signal stack from before.
            syscall(SYS_sigaltstack, NULL, &tick->context->uc_stack);
        }
        event->values[1] = WIRE_SAMPLE_PACED;
        return true;
    }
    event->values[1] = !counts_only_user_mode() && ticked_in_kernel() ? WIRE_SAMPLE_AFTER_KERNEL
                                                                      : WIRE_SAMPLE_AT_TICK;
    return event->values[1] == WIRE_SAMPLE_AT_TICK ||
           launch_recording.settings.flags & WIRE_SAMPLES_KERNEL;
}

// The kernel counts the periods that passed since it last looked at the timer.
static void take_sample(void *context) {
    const struct tick *tick = context;
    if (core_recording() != &launch_recording || core_recorder_is_gone(&launch_recording)) {
        delete_timer();
        return;
    }
    struct arch_registers interrupted = arch_interrupted_registers(tick->context);
    union wire_timer_sample sample = {.periods = 1 + (uint64_t)tick->info->si_overrun};
    if (counts_only_user_mode() && !is_for_scripts)
        sample.kernel_us = take_ticked_time().system_ns / 1000;
    struct event event = {
        .kind = WIRE_TIMER_SAMPLE, .values = {interrupted.ip, sample.word}, .origin = &interrupted};
    if (is_for_scripts && !choose_for_scripts(tick, &event))
        return;
    sampled_registers = (struct interrupted_registers){arch_general_registers(tick->context),
                                                       ARCH_GENERAL_REGISTERS};
    if (is_for_scripts)
        event.values[1] |= own_timer.skipped << WIRE_SAMPLE_CAUSE_BITS;
    uint64_t start = core_ticks();
    weft_hook_record(&event);
    uint64_t end = core_ticks(), longest = (uint64_t)launch_recording.settings.ticks_per_ms;
    // It may have been preempted meanwhile.
    own_timer.resting_until = end + (end - start < longest ? end - start : longest) * REST_PER_WORK;
    own_timer.skipped = 0;
    sampled_registers.count = 0;
}

// The signal stack may be the program's, and small.
static void on_signal(int number, siginfo_t *info, void *context) {
    void (*handler)(int, siginfo_t *, void *) = __atomic_load_n(&libc_handler, __ATOMIC_ACQUIRE);
    bool is_paced = info->si_code == POLL_IN || info->si_code == POLL_HUP;
    if (is_paced && core_ticks() < own_timer.resting_until)
        own_timer.skipped++;
    else if (is_paced || info->si_code == SI_TIMER)
        weft_hook_run_aside(take_sample, &(struct tick){info, context});
    else if (handler)
        handler(number, info, context);
}

static bool swap_action(int number, const struct kernel_action *next, struct kernel_action *last) {
    return syscall(SYS_rt_sigaction, number, next, last, sizeof last->mask) == 0;
}

// glibc puts its own handler in place when it first makes a thread.
static bool claim_signal(void) {
    struct kernel_action found;
    if (!swap_action(SAMPLE_SIGNAL, NULL, &found))
        return false;
    if (found.handler == on_signal)
        return true;
    bool is_function = (uintptr_t)found.handler > (uintptr_t)SIG_IGN;
    // Stored before on_signal() is put in place, which may then run on any thread.
    __atomic_store_n(&libc_handler, is_function ? found.handler : NULL, __ATOMIC_RELEASE);
    return swap_action(SAMPLE_SIGNAL, &own_action, &found);
}

// A handler returns through code of libc's, which shows in any action that libc has set.
static bool prepare_action(void) {
    struct sigaction any;
    struct kernel_action before, through_libc;
    if (!swap_action(SIGSEGV, NULL, &before) || next_sigaction()(SIGSEGV, NULL, &any) != 0 ||
        next_sigaction()(SIGSEGV, &any, NULL) != 0 || !swap_action(SIGSEGV, &before, &through_libc))
        return false;
    unsigned long restorer_flag = through_libc.flags & 0x04000000; // SA_RESTORER
    own_action =
        (struct kernel_action){.handler = on_signal,
                               .flags = restorer_flag | SA_SIGINFO | SA_RESTART | SA_ONSTACK,
                               .restorer = through_libc.restorer,
                               .mask = HELD_SIGNALS};
    return true;
}

// It is due at once, so that even the briefest thread has its chance of a sample.
static void start_timer_from(uint64_t start_ns) {
    int saved_errno = errno;
    struct sigevent target = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    target._sigev_un._tid = (pid_t)known_thread_id(pthread_self());
    struct itimerspec times = {{(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)},
                               {0, FIRST_DELAY_NS}};
    own_timer.id = NO_TIMER;
    own_timer.start_ns = start_ns;
    own_timer.user_ns = own_timer.system_ns = 0;
    if (start_ns)
        take_ticked_time();
    own_timer.process = (pid_t)syscall(SYS_getpid);
    if (!signal_stack_provide() || !claim_signal() ||
        syscall(SYS_timer_create, counts_only_user_mode() ? USER_CLOCK : CLOCK_THREAD_CPUTIME_ID,
                &target, &own_timer.id) != 0 ||
        syscall(SYS_timer_settime, own_timer.id, 0, &times, NULL) != 0)
        hook_note("some threads have no samples, as they got no timer: raise `ulimit -i`");
    errno = saved_errno;
}

static void start_timer(void) {
    start_timer_from(0);
}

static void delete_timer(void) {
    if (own_timer.id != NO_TIMER)
        syscall(SYS_timer_delete, own_timer.id);
    own_timer.id = NO_TIMER;
    own_timer.has_ended = true;
}

static void stop_timer(void *routine) {
    if (own_timer.id == NO_TIMER || own_timer.process != (pid_t)syscall(SYS_getpid))
        return;
    delete_timer();
    if (!is_for_scripts)
        weft_hook_record(
            &(struct event){.kind = WIRE_TIMER_END,
                            .values = {(uintptr_t)routine, read_clock_ns(CLOCK_THREAD_CPUTIME_ID) -
                                                               own_timer.start_ns}});
}

static void end_thread(void *routine) {
    own_timer.has_ended = true;
    stop_timer(routine);
    signal_stack_release();
}

__attribute__((destructor)) static void stop_at_exit(void) {
    stop_timer(NULL);
}

// As shells leave.
HOOK void _exit(int status) {
    stop_timer(NULL);
    next__exit()(status);
    __builtin_unreachable();
}

static void start_process(uint64_t period, bool for_scripts) {
    if (period_ns || !period || !prepare_action())
        return;
    period_ns = period;
    is_for_scripts = for_scripts;
    os_after_fork(start_timer);
    // The clock goes on through an exec. If it is still young, its time was that of this start.
    uint64_t now_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    start_timer_from(now_ns < YOUNG_CLOCK_NS ? 0 : now_ns);
}

__attribute__((constructor)) static void start_sampling(void) {
    const struct wire_settings *settings = weft_hook_settings();
    if (settings)
        start_process(settings->timer_period_ns, false);
}

void timer_serve_scripts(void) {
    start_process(launch_recording.settings.script_period_ns, true);
}

// A thread that may never run a script gets its timer with the recorder's first signal.
static void *run_thread(void *place) {
    struct thread_start start = ((struct start *)place)->given;
    // Release: the copy is made before another creator can take the place.
    __atomic_store_n(&((struct start *)place)->is_taken, false, __ATOMIC_RELEASE);
    void *result;
    if (!is_for_scripts || interpreters_own_routine((uintptr_t)start.routine))
        start_timer();
    else if (signal_stack_provide())
        claim_signal();
    pthread_cleanup_push(end_thread, (void *)start.routine);
    result = start.routine(start.argument);
    pthread_cleanup_pop(1);
    return result;
}

struct thread_start timer_wrap(struct thread_start start) {
    if (!period_ns) // another library's constructor may come before ours
        start_sampling();
    if (!period_ns)
        return start;
    for (struct start *place = starts; place < starts + MOST_STARTING; place++)
        if (!__atomic_exchange_n(&place->is_taken, true, __ATOMIC_ACQUIRE)) {
            place->given = start;
            return (struct thread_start){run_thread, place};
        }
    hook_note("some threads have no samples, as too many started at once");
    return start;
}

void timer_unwrap(struct thread_start wrapped) {
    if (wrapped.routine == run_thread)
        __atomic_store_n(&((struct start *)wrapped.argument)->is_taken, false, __ATOMIC_RELEASE);
}
