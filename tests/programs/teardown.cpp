// Zones from where the C and C++ runtimes are half set up or half torn down.
#include <weft.h>

#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <string>
#include <thread>

namespace {

struct Local {
    std::string text = std::string(100, 'x');
    ~Local() {
        WEFT_ZONE("thread_local destructor");
    }
};

struct Static {
    Static() {
        WEFT_ZONE("static constructor");
    }
    ~Static() {
        WEFT_ZONE("static destructor");
    }
} at_both_ends;

pthread_key_t key;

void rearm(void *block) {
    WEFT_ZONE("key destructor");
    static thread_local int rounds;
    free(block);
    if (++rounds < 4)
        pthread_setspecific(key, malloc(777));
}

void at_exit() {
    WEFT_ZONE("atexit");
}

// Its priority is that of the runtime's own, and it is linked first.
__attribute__((constructor(101))) void earliest() {
    WEFT_ZONE("earliest constructor");
}

__attribute__((destructor(101))) void latest() {
    WEFT_ZONE("latest destructor");
}

void live(bool is_silent) {
    if (!is_silent)
        WEFT_THREAD_NAME("talker");
    static thread_local Local local;
    pthread_setspecific(key, malloc(777));
}

} // namespace

int main() {
    pthread_key_create(&key, rearm);
    atexit(at_exit);
    // Every other thread has its very first event in a destructor.
    for (int i = 0; i < 20; i++)
        std::thread(live, i % 2).join();
    puts("done");
}
