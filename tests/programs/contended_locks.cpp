// contended_locks KIND [WAITERS]: the main thread holds a lock of that kind while others want it.
#include "burn.h"

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>
#include <weft.h>

class OwnLock {
    std::atomic<bool> is_taken{false};

  public:
    __attribute__((always_inline)) void lock() {
        if (is_taken.exchange(true)) {
            WEFT_LOCK_WAIT("own", this);
            while (is_taken.exchange(true))
                usleep(1000);
            WEFT_LOCK_WAIT_END(this);
        }
        WEFT_LOCK_TAKEN(this);
    }

    void unlock() {
        WEFT_LOCK_RELEASE(this);
        is_taken = false;
    }
};

static std::atomic<int> arrived;

template <typename Lock> NOINLINE void take(Lock &lock) {
    lock.lock();
    KEEP_FRAME();
}

template <typename Lock> NOINLINE void give_back(Lock &lock) {
    lock.unlock();
    KEEP_FRAME();
}

template <typename Want> NOINLINE void want(Want try_for_it) {
    arrived++;
    try_for_it();
    KEEP_FRAME();
}

template <typename Lock, typename Want, typename Release>
void contend(Lock &lock, int waiters, Want try_for_it, Release release) {
    take(lock);
    std::vector<std::thread> threads(waiters);
    for (std::thread &thread : threads)
        thread = std::thread([=] { want(try_for_it); });
    while (arrived < waiters)
        usleep(1000);
    usleep(200000);
    release();
    for (std::thread &thread : threads)
        thread.join();
}

template <typename Guard, typename Lock> void contend_plainly(Lock &lock, int waiters) {
    contend(
        lock, waiters, [&] { Guard guard(lock); }, [&] { give_back(lock); });
}

NOINLINE static void await_notice(std::mutex &mutex, std::condition_variable &notice, bool &done) {
    std::unique_lock<std::mutex> guard(mutex, std::adopt_lock);
    notice.wait(guard, [&] { return done; });
}

static void release_by_waiting(std::mutex &mutex) {
    std::condition_variable notice;
    bool done = false;
    auto notify = [&] {
        std::lock_guard<std::mutex> guard(mutex);
        done = true;
        notice.notify_one();
    };
    contend(mutex, 1, notify, [&] { await_notice(mutex, notice, done); });
}

static pthread_mutex_t mutex_of(int type, int robustness) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    return mutex;
}

static void print_odd_results() {
    pthread_mutex_t checked = mutex_of(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t recursive = mutex_of(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    pthread_mutex_t robust = mutex_of(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    timespec past = {1, 0}, invalid = {1, -1};
    std::thread([&] { pthread_mutex_lock(&robust); }).join();
    errno = 77;
    for (int result :
         {pthread_mutex_unlock(&checked), pthread_mutex_lock(&checked),
          pthread_mutex_lock(&checked), pthread_mutex_trylock(&checked),
          pthread_mutex_lock(&recursive), pthread_mutex_timedlock(&recursive, &past),
          pthread_mutex_lock(&robust), pthread_mutex_unlock(&robust), pthread_mutex_lock(&robust),
          pthread_mutex_lock(&robust), pthread_rwlock_timedrdlock(&shared, &invalid),
          pthread_rwlock_rdlock(&shared), pthread_rwlock_timedwrlock(&shared, &past), errno})
        printf("%d\n", result);
}

int main(int argc, char **argv) {
    std::string kind = argv[1];
    int waiters = argc > 2 ? atoi(argv[2]) : 1;
    static std::mutex mutex;
    static std::timed_mutex timed;
    static std::shared_mutex shared;
    static OwnLock own;
    static struct {
        long balance[2];
        std::mutex guard;
    } account;
    std::mutex local;
    if (kind == "member" || kind == "local")
        contend_plainly<std::lock_guard<std::mutex>>(kind == "local" ? local : account.guard, 1);
    if (kind == "mutex")
        contend_plainly<std::lock_guard<std::mutex>>(mutex, waiters);
    else if (kind == "rwlock")
        contend_plainly<std::shared_lock<std::shared_mutex>>(shared, waiters);
    else if (kind == "own")
        contend_plainly<std::lock_guard<OwnLock>>(own, waiters);
    else if (kind == "condition")
        release_by_waiting(mutex);
    else if (kind == "timeout")
        contend(
            timed, 1, [] { (void)timed.try_lock_for(std::chrono::milliseconds(20)); }, [] {});
    else if (kind == "stuck")
        contend(
            mutex, 1, [] { mutex.lock(); }, [] { _exit(0); });
    else if (kind == "odd")
        print_odd_results();
    for (int i = 0; i < 100000 && kind == "free"; i++)
        std::lock_guard<std::mutex> guard(mutex);
    return 0;
}
