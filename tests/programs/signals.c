// Signal handlers that record, and programs with their own use for signals.
#include "marks.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { WANTED_SIGNALS = 3000 };

static volatile long handled;
static sigjmp_buf escape;
static char long_text[1001];

static void set_timer(int which, long period_us) {
    REQUIRE(setitimer(which, &(struct itimerval){{0, period_us}, {0, period_us}}, NULL) == 0);
}

static void emit_in_handler(UNUSED int number) {
    WEFT_ZONE("handler");
    WEFT_ZONE_TEXT("%s", long_text + 500);
    EMIT("in handler", 2);
    handled++;
}

static void stop_storm(long rounds) {
    signal(SIGALRM, SIG_IGN);
    WEFT_COUNTER("handled", handled);
    WEFT_COUNTER("rounds", rounds);
    EMIT("afterwards", 1);
}

static void storm(UNUSED char **arguments) {
    for (size_t i = 0; i < sizeof long_text - 1; i++)
        long_text[i] = (char)('a' + i % 26);
    signal(SIGALRM, emit_in_handler);
    set_timer(ITIMER_REAL, 100);
    long rounds = 0;
    for (; handled < WANTED_SIGNALS; rounds++) {
        WEFT_ZONE("outer");
        if (rounds % 64 == 0)
            WEFT_MESSAGE("%s", long_text);
        EMIT("inner", 1);
    }
    stop_storm(rounds);
}

static void jump_out(int number) {
    emit_in_handler(number);
    siglongjmp(escape, 1);
}

static void emit_until_jump(void) {
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    WEFT_ZONE("guarded");
    if (sigsetjmp(escape, 1))
        return;
    signal(SIGALRM, jump_out);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    for (;;) {
        WEFT_ZONE("interrupted");
        WEFT_COUNTER("noise", 1);
    }
}

static void jumps(UNUSED char **arguments) {
    signal(SIGALRM, SIG_IGN);
    set_timer(ITIMER_REAL, 100);
    long rounds = 0;
    for (; rounds < WANTED_SIGNALS; rounds++)
        emit_until_jump();
    stop_storm(rounds);
}

static char *volatile page;

static void mend_page(int number) {
    emit_in_handler(number);
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

static void own_signals(UNUSED char **arguments) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf("%d%d ", action.sa_handler != SIG_DFL, sigismember(&mask, number));
    }
    signal(SIGPWR, emit_in_handler);
    raise(SIGPWR);
    signal(SIGSEGV, mend_page);
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)page = 1;
    printf("\n%ld handled\n", handled);
    signal(SIGPROF, emit_in_handler);
    set_timer(ITIMER_PROF, 1000);
    while (handled < 12) {
    }
    signal(SIGPROF, SIG_IGN);
    WEFT_COUNTER("handled", handled);
}

SCENARIOS(SCENARIO(storm), SCENARIO(jumps), SCENARIO(own_signals))
