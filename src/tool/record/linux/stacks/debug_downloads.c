#include "record/stacks/debug_downloads.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/host.h"
#include "record/linux/deadline.h"
#include "record/linux/stacks/held_elf.h"
#include "symbols/debuginfod.h"
#include "symbols/elf/debug_file.h"

#include <time.h>

// After the program's end. What has arrived by then is in the cache, also for the next recording.
#define SILENT_WAIT_NS (300 * NS_PER_MS)
#define LONGEST_WAIT_NS (2 * NS_PER_S)
// libdebuginfod asks once a second whether to go on. Version 0.192 asks only once a server has
// answered, so then the thread is left behind.
#define CANCELLING_NS (1100 * NS_PER_MS)

struct debug_downloads {
    void (*arrived)(void *context, struct module *);
    void *context;
    pthread_t thread;

    pthread_mutex_t lock; // for the rest
    pthread_cond_t changed;
    ARRAY(struct module *) queue;
    size_t served;
    bool is_given_up;
    bool is_fetching; // it then uses nothing of the recording
};

static bool goes_on(void *context, uint64_t bytes, uint64_t total) {
    (void)bytes, (void)total;
    struct debug_downloads *downloads = context;
    pthread_mutex_lock(&downloads->lock);
    bool is_given_up = downloads->is_given_up;
    pthread_mutex_unlock(&downloads->lock);
    return !is_given_up;
}

static void set_fetching(struct debug_downloads *downloads, bool is_fetching) {
    pthread_mutex_lock(&downloads->lock);
    downloads->is_fetching = is_fetching;
    pthread_mutex_unlock(&downloads->lock);
}

static void download(struct debug_downloads *downloads, struct module *module) {
    const struct held_elf *held = (const struct held_elf *)module_file(module);
    if (!held || module->path[0] == '[' || debug_file_is_at_hand(held->file, module->path))
        return;
    struct build_id id = module->build_id;
    set_fetching(downloads, true);
    char *path = debuginfod_fetch_debug_file(&id, (struct fetch_watcher){goes_on, downloads});
    set_fetching(downloads, false);
    if (path && goes_on(downloads, 0, 0))
        downloads->arrived(downloads->context, module);
    free(path);
}

static void *run(void *argument) {
    struct debug_downloads *downloads = argument;
    helper_thread_lower_priority();
    pthread_mutex_lock(&downloads->lock);
    while (!downloads->is_given_up) {
        if (downloads->served == downloads->queue.count) {
            pthread_cond_wait(&downloads->changed, &downloads->lock);
            continue;
        }
        struct module *module = downloads->queue.items[downloads->served];
        pthread_mutex_unlock(&downloads->lock);
        download(downloads, module);
        pthread_mutex_lock(&downloads->lock);
        if (!downloads->is_given_up) {
            module_release(module);
            downloads->served++;
        }
        pthread_cond_broadcast(&downloads->changed);
    }
    pthread_mutex_unlock(&downloads->lock);
    return NULL;
}

struct debug_downloads *debug_downloads_start(void (*arrived)(void *context, struct module *),
                                              void *context) {
    if (!debuginfod_is_wanted())
        return NULL;
    struct debug_downloads *downloads = memory_zeroed(1, sizeof *downloads);
    *downloads = (struct debug_downloads){arrived, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                                          .changed = PTHREAD_COND_INITIALIZER};
    if (helper_thread_start(&downloads->thread, "weft-download", run, downloads) == 0)
        return downloads;
    free(downloads);
    return NULL;
}

void debug_downloads_request(struct debug_downloads *downloads, struct module *module) {
    module_retain(module);
    pthread_mutex_lock(&downloads->lock);
    ARRAY_PUSH(&downloads->queue, module);
    pthread_mutex_unlock(&downloads->lock);
    pthread_cond_broadcast(&downloads->changed);
}

// Returns how many are left.
static size_t wait_for(struct debug_downloads *downloads, int64_t ns) {
    struct timespec deadline = deadline_in(ns);
    while (downloads->served < downloads->queue.count &&
           pthread_cond_timedwait(&downloads->changed, &downloads->lock, &deadline) == 0) {
    }
    return downloads->queue.count - downloads->served;
}

// False if it is left behind in a fetch.
static bool join(struct debug_downloads *downloads) {
    for (bool is_fetching = false; !is_fetching;) {
        struct timespec deadline = deadline_in(CANCELLING_NS);
        if (pthread_timedjoin_np(downloads->thread, NULL, &deadline) == 0)
            return true;
        pthread_mutex_lock(&downloads->lock);
        is_fetching = downloads->is_fetching;
        pthread_mutex_unlock(&downloads->lock);
    }
    pthread_detach(downloads->thread);
    return false;
}

void debug_downloads_finish(struct debug_downloads *downloads, struct trace_writer *writer) {
    pthread_mutex_lock(&downloads->lock);
    size_t left = wait_for(downloads, SILENT_WAIT_NS);
    if (left) {
        text_say("debuginfod: %zu of %zu modules are done; waiting up to 2 s for %s",
                 downloads->served, downloads->queue.count,
                 basename(downloads->queue.items[downloads->served]->path));
        left = wait_for(downloads, LONGEST_WAIT_NS);
    }
    downloads->is_given_up = true;
    pthread_mutex_unlock(&downloads->lock);
    pthread_cond_broadcast(&downloads->changed);
    bool has_ended = join(downloads);
    if (left)
        trace_writer_note(writer, "debuginfod had not answered for every module when the recording "
                                  "ended: `weft symbolize` fetches the rest");
    while (downloads->served < downloads->queue.count)
        module_release(downloads->queue.items[downloads->served++]);
    ARRAY_FREE(&downloads->queue);
    if (has_ended)
        free(downloads);
}
