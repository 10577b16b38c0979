// Drains the rings on a timer rather than by poll(). Samples come at a known rate, while the
// kernel wakes a poller at every thread's exit, at that thread's expense.
#include "record/sampler.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "record/helper_thread.h"
#include "record/perf/translator.h"

#include <errno.h>
#include <time.h>

// The longest pause also bounds how late a module's file is opened after it was mapped.
#define LONGEST_PAUSE_NS (10 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (100 * NS_PER_US)

enum {
    DRAINS_PER_RING = 4,          // in the time that a ring takes to fill
    LARGEST_TASK_RECORD = 4 << 10 // and, roughly, what a sample holds beside its stack copy
};

struct sampler {
    pthread_t thread;
    pthread_mutex_t lock; // for all below
    pthread_cond_t stop_requested;
    bool stopping;
    struct events events;
    struct ring_merger merger;
    struct translator *translator;
};

static bool is_full(const struct sampler *sampler, const struct ring *ring) {
    uint64_t largest_record =
        LARGEST_TASK_RECORD + (ring->holds_samples ? sampler->events.stack_copy_bytes : 0);
    return ring_unread_bytes(ring) + largest_record > ring->size;
}

static void drain(struct sampler *sampler, uint64_t now) {
    ARRAY_EACH (ring, &sampler->events.rings)
        if (is_full(sampler, ring))
            translator_overrun(sampler->translator, ring, now);
    ring_merger_collect(&sampler->merger, sampler->events.rings.items, sampler->events.rings.count,
                        now);
    struct ring *ring;
    for (const struct perf_event_header *record;
         (record = ring_merger_next(&sampler->merger, &ring));)
        translator_take(sampler->translator, ring, record);
    translator_reached(sampler->translator, now);
}

// Task records come at no fixed rate, so the pause follows how fast their rings have filled.
static int64_t next_pause_ns(const struct events *events, int64_t last_pause_ns) {
    int64_t samples_in_ring = events->sample_ring_bytes / events->stack_copy_bytes;
    int64_t pause_ns = min_i64(samples_in_ring * events->period_ns / DRAINS_PER_RING,
                               min_i64(2 * last_pause_ns, LONGEST_PAUSE_NS));
    ARRAY_EACH (ring, &events->rings) {
        int64_t unread = ring->holds_samples ? 0 : ring_unread_bytes(ring);
        if (unread)
            pause_ns = min_i64(pause_ns, last_pause_ns * ring->size / DRAINS_PER_RING / unread);
    }
    return max_i64(pause_ns, SHORTEST_PAUSE_NS);
}

static void pause_unlocked(struct sampler *sampler, int64_t pause_ns) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + pause_ns) / NS_PER_S;
    until.tv_nsec = (until.tv_nsec + pause_ns) % NS_PER_S;
    pthread_cond_clockwait(&sampler->stop_requested, &sampler->lock, CLOCK_MONOTONIC, &until);
}

static void *run(void *argument) {
    struct sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    for (int64_t pause_ns = NS_PER_MS; !sampler->stopping;) {
        pause_unlocked(sampler, pause_ns);
        pause_ns = next_pause_ns(&sampler->events, pause_ns);
        drain(sampler, translator_clock());
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static void destroy(struct sampler *sampler) {
    translator_destroy(sampler->translator);
    ring_merger_free(&sampler->merger);
    events_close(&sampler->events);
    pthread_cond_destroy(&sampler->stop_requested);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

static void note_small_rings(const struct events *events, struct trace_writer *writer) {
    if (events->stack_copy_bytes < FULL_STACK_COPY_BYTES)
        trace_writer_note(writer,
                          "little memory may be locked, so stacks deeper than %s are cut: "
                          "raise `ulimit -l`",
                          format_size(events->stack_copy_bytes).text);
}

struct sampler *sampler_start(const struct sampler_options *options, struct error *error) {
    struct events events;
    if (!events_open(&events, options->pid, options->hz, error))
        return NULL;
    struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
    sampler->events = events;
    sampler->translator = translator_create(options, &events);
    pthread_mutex_init(&sampler->lock, NULL);
    pthread_cond_init(&sampler->stop_requested, NULL);
    errno = helper_thread_start(&sampler->thread, "weft-sampler", run, sampler);
    if (errno) {
        error_set_errno(error, "cannot start the sampler's thread");
        destroy(sampler);
        return NULL;
    }
    note_small_rings(&events, options->writer);
    return sampler;
}

void sampler_catch_up(struct sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    drain(sampler, translator_clock());
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_finish(struct sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_mutex_unlock(&sampler->lock);
    pthread_cond_signal(&sampler->stop_requested);
    pthread_join(sampler->thread, NULL);

    events_stop(&sampler->events);
    uint64_t now = translator_clock();
    drain(sampler, now);
    ARRAY_EACH (ring, &sampler->events.rings)
        translator_lost(sampler->translator, ring, events_unreported_losses(&sampler->events, ring),
                        now);
    destroy(sampler);
}
