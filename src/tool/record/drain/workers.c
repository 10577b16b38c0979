#include "record/drain/workers.h"

#include "base/array.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"

#include <stdbool.h>

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    ARRAY(pthread_t) threads;
    size_t most_threads;
    void (*run)(void *item);
    void **items;
    size_t count, started, finished;
    bool quitting;
};

struct workers *workers_create(void) {
    struct workers *workers = memory_zeroed(1, sizeof *workers);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->is_done, NULL);
    workers->most_threads = host_own_processors() - 1;
    return workers;
}

// The lock is held before and after.
static void run_jobs(struct workers *workers) {
    while (workers->started < workers->count) {
        void *item = workers->items[workers->started++];
        pthread_mutex_unlock(&workers->lock);
        workers->run(item);
        pthread_mutex_lock(&workers->lock);
        if (++workers->finished == workers->count)
            pthread_cond_signal(&workers->is_done);
    }
}

static void *work(void *argument) {
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    for (run_jobs(workers); !workers->quitting; run_jobs(workers))
        pthread_cond_wait(&workers->has_work, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

void workers_run(struct workers *workers, size_t helpers, void (*run)(void *item), void **items,
                 size_t count) {
    helpers = min_u64(helpers, workers->most_threads);
    for (pthread_t thread; workers->threads.count < helpers &&
                           helper_thread_start(&thread, "weft-encode", work, workers) == 0;)
        ARRAY_PUSH(&workers->threads, thread);
    pthread_mutex_lock(&workers->lock);
    INVARIANT(workers->finished == workers->count && !workers->quitting);
    workers->run = run;
    workers->items = items;
    workers->count = count;
    workers->started = workers->finished = 0;
    for (size_t i = 0; i < helpers; i++)
        pthread_cond_signal(&workers->has_work);
    run_jobs(workers);
    while (workers->finished < count)
        pthread_cond_wait(&workers->is_done, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
}

void workers_destroy(struct workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->quitting = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    ARRAY_EACH (thread, &workers->threads)
        pthread_join(*thread, NULL);
    ARRAY_FREE(&workers->threads);
    free(workers);
}
