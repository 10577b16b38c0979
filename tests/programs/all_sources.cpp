// Does a known amount of all that weft can record, in rounds, under each of the main hazards.
#include "burn.h"
#include "scenarios.h"
extern "C" {
#include "mock_gl.h"
}

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <lua.hpp>
#include <pthread.h>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 10, SIGNALS = 500, PAGES = 16, PAGE_BYTES = 4096, SMALL_STACK_BYTES = 16 << 10 };

static char display[1], window[1];
static lua_State *lua;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<int> signals;
static std::atomic<bool> is_held;
static void *volatile kept;
static volatile int sink;

extern "C" NOINLINE int probed_step(int number) {
    kept = malloc(4321);
    free(kept);
    sink = (int)getegid();
    return number + 1;
}

NOINLINE static void touch_pages() {
    const size_t bytes = size_t{PAGES} * PAGE_BYTES;
    void *pages = mmap(nullptr, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < bytes; at += PAGE_BYTES)
        static_cast<volatile char *>(pages)[at] = 1;
    munmap(pages, bytes);
}

NOINLINE static int host_function(lua_State *) {
    kept = malloc(5432);
    free(kept);
    burn_ms(4);
    usleep(1000);
    KEEP_FRAME();
    return 0;
}

// Lets go once glibc has marked the mutex as awaited.
NOINLINE static void *hold_ledger(void *) {
    pthread_mutex_lock(&ledger);
    is_held = true;
    while (__atomic_load_n(&ledger.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(200);
    usleep(1000);
    is_held = false;
    pthread_mutex_unlock(&ledger);
    KEEP_FRAME();
    return nullptr;
}

NOINLINE static void await_ledger() {
    pthread_t holder;
    pthread_create(&holder, nullptr, hold_ledger, nullptr);
    while (!is_held)
        sched_yield();
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    pthread_join(holder, nullptr);
}

static void play(int rounds) {
    eglMakeCurrent(display, window, window, eglCreateContext(display, nullptr, nullptr, nullptr));
    for (int round = 0; round < rounds; round++) {
        WEFT_FRAME("main");
        WEFT_ZONE("round");
        WEFT_COUNTER("step", probed_step(round));
        touch_pages();
        lua_getglobal(lua, "script_function");
        lua_call(lua, 0, 0);
        await_ledger();
        glClear(0);
        eglSwapBuffers(display, window);
    }
    eglMakeCurrent(display, nullptr, nullptr, nullptr);
    printf("played %d\n", rounds);
    fflush(stdout);
}

__attribute__((constructor)) static void set_up() {
    lua = luaL_newstate();
    lua_register(lua, "host_function", host_function);
    if (luaL_dostring(lua, "function script_function() host_function() return 1 end"))
        abort();
}

static void plain(char **) {
    play(ROUNDS);
    exit(3);
}

// For a recorder that attaches.
static void serve(char **) {
    for (char line[16]; fgets(line, sizeof line, stdin);)
        play(*line == 'p' ? ROUNDS : 0);
}

static void fork_and_exec(char **) {
    play(ROUNDS / 2);
    if (fork() == 0) {
        play(ROUNDS / 2);
        execl("/proc/self/exe", "all_sources", "plain", nullptr);
    }
    int status;
    wait(&status);
    printf("the child gave %d\n", WEXITSTATUS(status));
}

static void killed(char **) {
    play(ROUNDS);
    WEFT_ZONE("last");
    raise(SIGKILL);
}

extern "C" NOINLINE int probed_in_handler(int number) {
    sink = (int)getpgrp();
    return number + 1;
}

static void on_alarm(int) {
    int number = signals++;
    if (number >= SIGNALS)
        return;
    WEFT_ZONE("handler");
    probed_in_handler(number);
}

static void interrupted(char **) {
    signal(SIGALRM, on_alarm);
    const itimerval often = {{0, 150}, {0, 150}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    play(ROUNDS);
    while (signals < SIGNALS)
        pause();
    setitimer(ITIMER_REAL, &never, nullptr);
}

static void *play_on_thread(void *) {
    play(ROUNDS);
    return nullptr;
}

static void small_stack(char **) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::max<long>(SMALL_STACK_BYTES, PTHREAD_STACK_MIN));
    pthread_create(&thread, &attributes, play_on_thread, nullptr);
    pthread_join(thread, nullptr);
}

static int compare_and_throw(const void *, const void *) {
    WEFT_ZONE("compare");
    throw std::runtime_error("through a library's call and a probe");
}

extern "C" NOINLINE void probed_sort(int *pair) {
    qsort(pair, 2, sizeof *pair, compare_and_throw);
    KEEP_FRAME();
}

static void throwing(char **) {
    for (int round = 0; round < ROUNDS; round++) {
        try {
            int pair[] = {2, 1};
            probed_sort(pair);
        } catch (const std::runtime_error &) {
            play(1);
        }
    }
}

SCENARIOS(SCENARIO(plain), SCENARIO(serve), SCENARIO(fork_and_exec), SCENARIO(killed),
          SCENARIO(interrupted), SCENARIO(small_stack), SCENARIO(throwing))
