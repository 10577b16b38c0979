// CPU samples where perf events are denied: each thread has a timer on its own CPU clock.
//
// The timers send the signal with which glibc makes all threads change their user id. A program
// can neither block, catch nor wait for it through libc, so all of its own signals stay its own,
// and glibc's handler ignores one that comes from a timer.
#include "hooks/linux/waits/signal_stack.h"
#include "hooks/services.h"
#include "os/linux/known_thread_id.h"
#include "signal_context.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum { TIMER_SIGNAL = 33, NO_TIMER = -1, MOST_STARTING = 4096, NS_PER_S = 1000000000 };
enum { YOUNG_CLOCK_NS = 4000000 };
enum { FIRST_DELAY_NS = 20000 }; // past the call that sets the timer

// The program's handlers wait, so that none runs on weft's signal stack.
#define HELD_SIGNALS                                                                               \
    (~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1) | UINT64_C(1) << (SIGSYS - 1)))

DECLARE_NEXT(pthread_create)
DECLARE_NEXT(thrd_create)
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
    void *(*routine)(void *); // C11's returns an int, which travels the same way
    void *argument;
};

static struct kernel_action own_action;
static void (*libc_handler)(int, siginfo_t *, void *);
static uint64_t period_ns; // 0 if nothing is sampled
static struct start starts[MOST_STARTING];
static __thread __attribute__((tls_model("initial-exec"))) struct {
    int id;
    uint64_t start_ns; // by the thread's CPU clock
    pid_t process;     // not that of a vfork's child, which shares this
} own_timer = {.id = NO_TIMER};

struct tick {
    const siginfo_t *info;
    const ucontext_t *context;
};

// The kernel looks at CPU timers only at its ticks, and counts the periods that passed meanwhile.
static void take_sample(void *context) {
    const struct tick *tick = context;
    struct arch_registers interrupted = arch_interrupted_registers(tick->context);
    weft_hook_record(
        &(struct event){.kind = WIRE_TIMER_SAMPLE,
                        .values = {interrupted.ip, 1 + (uint64_t)tick->info->si_overrun},
                        .origin = &interrupted});
}

// The signal stack may be the program's, and small.
static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code != SI_TIMER) {
        void (*handler)(int, siginfo_t *, void *) =
            __atomic_load_n(&libc_handler, __ATOMIC_ACQUIRE);
        if (handler)
            handler(number, info, context);
        return;
    }
    weft_hook_run_aside(take_sample, &(struct tick){info, context});
}

static bool swap_action(int number, const struct kernel_action *next, struct kernel_action *last) {
    return syscall(SYS_rt_sigaction, number, next, last, sizeof last->mask) == 0;
}

// glibc puts its own handler in place when it first makes a thread.
static bool claim_signal(void) {
    struct kernel_action found;
    if (!swap_action(TIMER_SIGNAL, NULL, &found))
        return false;
    if (found.handler == on_signal)
        return true;
    bool is_function = (uintptr_t)found.handler > (uintptr_t)SIG_IGN;
    // Stored before on_signal() is put in place, which may then run on any thread.
    __atomic_store_n(&libc_handler, is_function ? found.handler : NULL, __ATOMIC_RELEASE);
    return swap_action(TIMER_SIGNAL, &own_action, &found);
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

static uint64_t cpu_time_ns(void) {
    struct timespec time = {0};
    syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

// It is due at once, so that even the briefest thread has its chance of a sample.
static void start_timer_from(uint64_t start_ns) {
    int saved_errno = errno;
    struct sigevent target = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    target._sigev_un._tid = (pid_t)known_thread_id(pthread_self());
    struct itimerspec times = {{(time_t)(period_ns / NS_PER_S), (long)(period_ns % NS_PER_S)},
                               {0, FIRST_DELAY_NS}};
    own_timer.id = NO_TIMER;
    own_timer.start_ns = start_ns;
    own_timer.process = (pid_t)syscall(SYS_getpid);
    if (!signal_stack_provide() || !claim_signal() ||
        syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &target, &own_timer.id) != 0 ||
        syscall(SYS_timer_settime, own_timer.id, 0, &times, NULL) != 0)
        hook_note("some threads have no samples, as they got no timer: raise `ulimit -i`");
    errno = saved_errno;
}

static void start_timer(void) {
    start_timer_from(0);
}

static void stop_timer(void *routine) {
    if (own_timer.id == NO_TIMER || own_timer.process != (pid_t)syscall(SYS_getpid))
        return;
    syscall(SYS_timer_delete, own_timer.id);
    own_timer.id = NO_TIMER;
    weft_hook_record(
        &(struct event){.kind = WIRE_TIMER_END,
                        .values = {(uintptr_t)routine, cpu_time_ns() - own_timer.start_ns}});
}

static void end_thread(void *routine) {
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

__attribute__((constructor)) static void start_sampling(void) {
    const struct wire_settings *settings = weft_hook_settings();
    if (period_ns || !settings || !settings->timer_period_ns || !prepare_action())
        return;
    period_ns = settings->timer_period_ns;
    pthread_atfork(NULL, NULL, start_timer);
    // The clock goes on through an exec. If it is still young, its time was that of this start.
    uint64_t now_ns = cpu_time_ns();
    start_timer_from(now_ns < YOUNG_CLOCK_NS ? 0 : now_ns);
}

static void *run_thread(void *place) {
    struct start start = *(struct start *)place;
    // Release: the copy is made before another creator can take the place.
    __atomic_store_n(&((struct start *)place)->is_taken, false, __ATOMIC_RELEASE);
    void *result;
    start_timer();
    pthread_cleanup_push(end_thread, (void *)start.routine);
    result = start.routine(start.argument);
    pthread_cleanup_pop(1);
    return result;
}

// NULL if all are in use.
static struct start *take_place(void) {
    for (struct start *place = starts; place < starts + MOST_STARTING; place++)
        if (!__atomic_exchange_n(&place->is_taken, true, __ATOMIC_ACQUIRE))
            return place;
    hook_note("some threads have no samples, as too many started at once");
    return NULL;
}

HOOK int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                        void *(*start_routine)(void *), void *arg) {
    start_sampling(); // another library's constructor may come before ours
    struct start *place = period_ns ? take_place() : NULL;
    if (!place)
        return next_pthread_create()(newthread, attr, start_routine, arg);
    place->routine = start_routine;
    place->argument = arg;
    int failure = next_pthread_create()(newthread, attr, run_thread, place);
    if (failure)
        __atomic_store_n(&place->is_taken, false, __ATOMIC_RELEASE);
    return failure;
}

static int run_c11_thread(void *place) {
    return (int)(intptr_t)run_thread(place);
}

HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    start_sampling();
    struct start *place = period_ns ? take_place() : NULL;
    if (!place)
        return next_thrd_create()(thr, func, arg);
    place->routine = (void *(*)(void *))(void (*)(void))func;
    place->argument = arg;
    int result = next_thrd_create()(thr, run_c11_thread, place);
    if (result != thrd_success)
        __atomic_store_n(&place->is_taken, false, __ATOMIC_RELEASE);
    return result;
}
