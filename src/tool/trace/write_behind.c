#include "trace/write_behind.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "os/host.h"

#include <errno.h>

// Waking the thread for each block would take the CPU from the program a thousand times a second.
enum { BATCH_BYTES = 512 << 10, MOST_QUEUED_BYTES = 16 << 20 };

struct write_behind {
    FILE *file;
    pthread_t thread;

    pthread_mutex_t lock; // of all below
    pthread_cond_t has_work, has_room;
    struct bytes queued;
    bool is_due, is_ending;
    int failure;
};

static void *run(void *argument) {
    struct write_behind *behind = argument;
    struct bytes batch = {0};
    pthread_mutex_lock(&behind->lock);
    for (bool is_last = false; !is_last;) {
        while (!behind->is_due)
            pthread_cond_wait(&behind->has_work, &behind->lock);
        struct bytes emptied = batch;
        batch = behind->queued;
        behind->queued = emptied;
        behind->is_due = false;
        is_last = behind->is_ending;
        int failure = behind->failure;
        pthread_cond_broadcast(&behind->has_room);
        pthread_mutex_unlock(&behind->lock);

        if (!failure && batch.count &&
            fwrite(batch.items, 1, batch.count, behind->file) != batch.count)
            failure = errno ? errno : EIO;
        batch.count = 0;
        pthread_mutex_lock(&behind->lock);
        behind->failure = failure;
    }
    pthread_mutex_unlock(&behind->lock);
    ARRAY_FREE(&batch);
    return NULL;
}

static void destroy(struct write_behind *behind) {
    pthread_cond_destroy(&behind->has_room);
    pthread_cond_destroy(&behind->has_work);
    pthread_mutex_destroy(&behind->lock);
    ARRAY_FREE(&behind->queued);
    free(behind);
}

struct write_behind *write_behind_start(FILE *file) {
    struct write_behind *behind = memory_zeroed(1, sizeof *behind);
    behind->file = file;
    helper_lock_init(&behind->lock);
    pthread_cond_init(&behind->has_work, NULL);
    pthread_cond_init(&behind->has_room, NULL);
    if (helper_thread_start(&behind->thread, "weft-write", run, behind) == 0)
        return behind;
    destroy(behind);
    return NULL;
}

// The caller holds the lock.
static void make_due(struct write_behind *behind) {
    behind->is_due = true;
    pthread_cond_signal(&behind->has_work);
}

void write_behind_put(struct write_behind *behind, const void *data, size_t size) {
    pthread_mutex_lock(&behind->lock);
    INVARIANT(!behind->is_ending);
    while (behind->queued.count >= MOST_QUEUED_BYTES)
        pthread_cond_wait(&behind->has_room, &behind->lock);
    bytes_put(&behind->queued, data, size);
    if (behind->queued.count >= BATCH_BYTES)
        make_due(behind);
    pthread_mutex_unlock(&behind->lock);
}

void write_behind_hurry(struct write_behind *behind) {
    pthread_mutex_lock(&behind->lock);
    if (behind->queued.count)
        make_due(behind);
    pthread_mutex_unlock(&behind->lock);
}

int write_behind_failure(struct write_behind *behind) {
    pthread_mutex_lock(&behind->lock);
    int failure = behind->failure;
    pthread_mutex_unlock(&behind->lock);
    return failure;
}

int write_behind_finish(struct write_behind *behind) {
    pthread_mutex_lock(&behind->lock);
    behind->is_ending = true;
    make_due(behind);
    pthread_mutex_unlock(&behind->lock);
    pthread_join(behind->thread, NULL);
    int failure = behind->failure;
    destroy(behind);
    return failure;
}
