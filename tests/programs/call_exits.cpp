// call_exits WAY: leaves or interrupts calls into a library, or looks at the stack from inside one.
#include "burn.h"
#include "called.h"

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <execinfo.h>
#include <map>
#include <pthread.h>
#include <string>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

namespace {

enum { ROUNDS = 100, MANY = 300000 };

struct Farewell {
    ~Farewell() {
        puts("unwound");
    }
};

void by_throw() {
    for (int i = 0; i < ROUNDS; i++)
        try {
            Farewell farewell;
            lib_call_back([] { lib_call_back([] { throw 7; }); });
        } catch (int number) {
            printf("caught %d\n", number);
        }
    try {
        int two[2] = {};
        lib_sort(two, [](const void *, const void *) -> int { throw 8; });
    } catch (int number) {
        printf("caught %d after a tail call\n", number);
    }
}

void by_longjmp() {
    static jmp_buf place;
    for (volatile int i = 0; i < ROUNDS; i = i + 1)
        if (!setjmp(place))
            lib_call_back([] { lib_call_back([] { longjmp(place, 1); }); });
}

template <void (*leave)()> void in_threads() {
    auto work = [](void *) -> void * {
        Farewell farewell;
        lib_call_back([] { lib_call_back(leave); });
        return nullptr;
    };
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, work, nullptr);
        pthread_join(thread, nullptr);
    }
}

void exit_thread() {
    pthread_exit(nullptr);
}

void cancel_thread() {
    pthread_cancel(pthread_self());
    pause();
}

// Each call begins on one thread and returns on the next.
void by_fiber() {
    static ucontext_t fiber, scheduler;
    static char stack[256 << 10];
    getcontext(&fiber);
    fiber.uc_stack = {stack, 0, sizeof stack};
    fiber.uc_link = &scheduler;
    void (*work)() = [] {
        for (int i = 0; i < ROUNDS; i++)
            printf("%d\n", lib_call_back([] { swapcontext(&fiber, &scheduler); }));
    };
    makecontext(&fiber, work, 0);
    for (int i = 0; i <= ROUNDS; i++)
        std::thread([] { swapcontext(&scheduler, &fiber); }).join();
}

void by_fork() {
    static pid_t child;
    lib_call_back([] { child = fork(); });
    if (!child)
        _exit(lib_errno(0) & 0);
    waitpid(child, nullptr, 0);
}

void with_signals() {
    static volatile sig_atomic_t handled;
    signal(SIGALRM, [](int) { handled = handled + !lib_tail(""); });
    itimerval often = {{0, 100}, {0, 100}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (int i = 0; i < MANY; i++)
        lib_compared();
    setitimer(ITIMER_REAL, &never, nullptr);
    printf("%d\n", handled);
}

void many_threads() {
    std::thread threads[4];
    for (std::thread &thread : threads)
        thread = std::thread([] {
            for (int i = 0; i < MANY / 4; i++)
                lib_errno(i);
        });
    for (std::thread &thread : threads)
        thread.join();
}

} // namespace

extern "C" NOINLINE void innermost() {
    void *frames[64], *volatile block = malloc(12345);
    free(block);
    int count = backtrace(frames, 64);
    char **names = backtrace_symbols(frames, count);
    for (int i = 0; i < count; i++)
        if (const char *name = strstr(names[i], "(lib_call_back") ?: strstr(names[i], "(main+"))
            printf("%.*s\n", static_cast<int>(strcspn(name, "+")), name);
    free(names);
    burn_ms(100);
}

extern "C" NOINLINE void outermost() {
    lib_call_back([] { lib_call_back(innermost); });
    KEEP_FRAME();
}

int main(int, char **argv) {
    std::map<std::string, void (*)()> ways = {{"throw", by_throw},
                                              {"longjmp", by_longjmp},
                                              {"pthread_exit", in_threads<exit_thread>},
                                              {"cancel", in_threads<cancel_thread>},
                                              {"fiber", by_fiber},
                                              {"fork", by_fork},
                                              {"signals", with_signals},
                                              {"threads", many_threads},
                                              {"stacks", outermost}};
    ways.at(argv[1])();
    lib_nothing();
}
