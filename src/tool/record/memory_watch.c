#include "record/memory_watch.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"

enum {
    SHORTEST_PERIOD_NS = 15 * NS_PER_MS, // a little less than the drain's
    REST_PER_WORK = 100,
    REPEAT_NS = NS_PER_S, // of a row that has not changed, so that a cut has one
};

struct memory_watch {
    struct trace_writer *writer;
    struct tick_clock clock;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    struct memory_subjects subjects; // that are yet to be measured
    bool has_subjects, is_ending;
    int64_t due_ns;       // INT64_MAX while the thread has work
    struct map last_rows; // by thread
};

static void free_rows(struct map *rows) {
    MAP_EACH (entry, rows)
        free((void *)(uintptr_t)entry->value);
    map_free(rows);
}

static bool repeats(const struct trace_memory *row, const struct trace_memory *last) {
    size_t start = offsetof(struct trace_memory, resident_bytes);
    return last && row->time_ns - last->time_ns < REPEAT_NS &&
           memcmp((const char *)row + start, (const char *)last + start,
                  offsetof(struct trace_memory, known_blocks) - start) == 0;
}

static void measure(struct memory_watch *watch, struct memory_subjects *subjects) {
    struct map rows = {0};
    ARRAY_EACH (subject, subjects) {
        struct trace_memory *row = memory_zeroed(1, sizeof *row);
        const struct trace_memory *last = map_get_pointer(&watch->last_rows, subject->thread);
        *row = (struct trace_memory){clock_now_ns(&watch->clock), subject->thread,
                                     .known_blocks = subject->known_blocks};
        if (resident_parts_measure(subject, row) && !repeats(row, last))
            trace_writer_add(watch->writer, TRACE_MEMORY, row);
        else if (last)
            *row = *last;
        map_put(&rows, subject->thread, (uintptr_t)row);
        heap_footprint_free(&subject->footprint);
    }
    ARRAY_FREE(subjects);
    free_rows(&watch->last_rows);
    watch->last_rows = rows;
}

static int64_t own_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void *run(void *argument) {
    struct memory_watch *watch = argument;
    pthread_mutex_lock(&watch->lock);
    while (watch->has_subjects || !watch->is_ending) {
        if (!watch->has_subjects) {
            pthread_cond_wait(&watch->has_news, &watch->lock);
            continue;
        }
        watch->has_subjects = false;
        int64_t start_ns = clock_now_ns(&watch->clock), cpu_ns = own_cpu_ns();
        measure(watch, &watch->subjects);
        int64_t rest_ns = max_i64((own_cpu_ns() - cpu_ns) * REST_PER_WORK, SHORTEST_PERIOD_NS);
        __atomic_store_n(&watch->due_ns, start_ns + rest_ns, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

struct memory_watch *memory_watch_start(struct trace_writer *writer, struct tick_clock clock) {
    struct memory_watch *watch = memory_zeroed(1, sizeof *watch);
    *watch = (struct memory_watch){writer, clock, .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .has_news = PTHREAD_COND_INITIALIZER};
    if (helper_thread_start(&watch->thread, "weft-memory", run, watch) == 0)
        return watch;
    free(watch);
    return NULL;
}

bool memory_watch_is_due(const struct memory_watch *watch, int64_t now_ns) {
    return now_ns >= __atomic_load_n(&watch->due_ns, __ATOMIC_RELAXED);
}

void memory_watch_measure(struct memory_watch *watch, struct memory_subjects subjects) {
    pthread_mutex_lock(&watch->lock);
    __atomic_store_n(&watch->due_ns, INT64_MAX, __ATOMIC_RELAXED);
    watch->subjects = subjects;
    watch->has_subjects = true;
    pthread_cond_signal(&watch->has_news);
    pthread_mutex_unlock(&watch->lock);
}

void memory_watch_finish(struct memory_watch *watch, struct memory_subjects subjects) {
    pthread_mutex_lock(&watch->lock);
    watch->is_ending = true;
    pthread_cond_signal(&watch->has_news);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
    measure(watch, &subjects);
    free_rows(&watch->last_rows);
    free(watch);
}
