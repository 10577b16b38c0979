#include "record/linux/perf/sampler.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "os/host.h"
#include "record/attach_request.h"
#include "record/linux/perf/cpu_threads.h"
#include "record/linux/perf/running_threads.h"
#include "record/linux/perf/settings.h"
#include "record/linux/perf/survey.h"
#include "record/linux/perf/translator.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

// The kernel wakes whoever polls a ring at every thread's exit, at that thread's expense. While
// there are more exits than this between two drains, the rings are drained on a timer instead.
#define MOST_EXITS_WHILE_POLLING 4
#define TIMED_PAUSE_NS (2 * NS_PER_MS)

// When that many wake at once, a thread that waits its turn among them finds the rings overrun.
enum { MANY_THREADS = 512 };

enum { LARGEST_TASK_RECORD = 4 << 10 }; // and, roughly, what a sample holds beside its stack copy

struct sampler {
    pthread_t thread;
    _Atomic size_t threads; // of the programs, at the last drain
    int stop_fd;            // an eventfd that asks the threads to stop, or -1

    pthread_mutex_t lock; // for all below
    struct events events;
    struct ring_merger merger;
    struct translator *translator;
    struct counters counters;
    int64_t origin_ns;
    struct running_threads *running; // NULL unless the recording is attached to processes
    struct cpu_threads *on_cpus;     // NULL unless it is attached to whole CPUs
    bool follows_threads;            // once sampler_attach() has left that to the sampler's thread
};

static bool is_full(const struct sampler *sampler, const struct ring *ring) {
    uint64_t largest = LARGEST_TASK_RECORD + plan_stack_bytes(&sampler->events.plan, ring->kind);
    return ring_unread_bytes(ring) + largest > ring->size;
}

// Returns how many threads have exited.
static uint64_t drain(struct sampler *sampler) {
    struct events *events = &sampler->events;
    uint64_t exits = 0;
    pthread_mutex_lock(&sampler->lock);
    uint64_t now = perf_clock_ns();
    ARRAY_EACH (ring, &events->rings)
        if (is_full(sampler, ring))
            translator_overrun(sampler->translator, ring, now);
    ring_merger_start(&sampler->merger, events->rings.items, events->rings.count, now);
    struct ring *ring;
    for (const struct perf_event_header *record;
         (record = ring_merger_next(&sampler->merger, &ring));) {
        exits += record->type == PERF_RECORD_EXIT;
        if (sampler->running)
            running_threads_take(sampler->running, sampler->translator, ring, record);
        else if (sampler->on_cpus)
            cpu_threads_take(sampler->on_cpus, sampler->translator, ring, record);
        else
            translator_take(sampler->translator, ring, record);
    }
    translator_reached(sampler->translator, now);
    sampler->threads = translator_thread_count(sampler->translator);
    counters_look(&sampler->counters, events, (int64_t)now - sampler->origin_ns);
    pthread_mutex_unlock(&sampler->lock);
    return exits;
}

static bool follow_step(struct sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    bool has_more =
        sampler->follows_threads && running_threads_step(sampler->running, sampler->translator);
    pthread_mutex_unlock(&sampler->lock);
    return has_more;
}

// What one thread waits for: the request to stop, and then the rings.
struct polled {
    struct pollfd *items;
    size_t count, capacity;
};

static struct polled polled_of(const struct sampler *sampler) {
    struct polled all = {0};
    ARRAY_PUSH(&all, (struct pollfd){.fd = sampler->stop_fd, .events = POLLIN});
    ARRAY_EACH (ring, &sampler->events.rings)
        ARRAY_PUSH(&all, (struct pollfd){.fd = ring->fd, .events = POLLIN});
    return all;
}

// False when it is time to stop. `exits` are those of the last drain.
static bool wait_for_records(const struct sampler *sampler, struct polled *all, uint64_t exits) {
    bool polls_rings = exits <= MOST_EXITS_WHILE_POLLING;
    struct timespec pause = {.tv_nsec = polls_rings ? plan_longest_pause_ns(&sampler->events.plan)
                                                    : TIMED_PAUSE_NS};
    ppoll(all->items, polls_rings ? all->count : 1, &pause, NULL);
    // Once the last thread is gone, the rings would end every poll at once.
    ARRAY_EACH (polled, all)
        if (polled->revents & (POLLHUP | POLLERR))
            polled->fd = -1;
    return !all->items[0].revents;
}

// A real-time thread waits for the CPU that it last ran on, even while one system call there wakes
// thousands of threads. The kernel puts a second one on another.
static void *stand_by(void *argument) {
    struct sampler *sampler = argument;
    struct polled polled = polled_of(sampler);
    helper_thread_hurry();
    for (uint64_t exits = 0; wait_for_records(sampler, &polled, exits);)
        exits = drain(sampler);
    ARRAY_FREE(&polled);
    return NULL;
}

static void *run(void *argument) {
    struct sampler *sampler = argument;
    struct polled polled = polled_of(sampler);
    pthread_t standby;
    bool had_many = false, has_standby = false;
    for (uint64_t exits = 0; wait_for_records(sampler, &polled, exits);) {
        exits = drain(sampler);
        if (!had_many && (had_many = sampler->threads >= MANY_THREADS))
            has_standby = helper_thread_hurry() &&
                          sampler->events.plan.ring_bytes[RING_WAIT_STACKS] &&
                          helper_thread_start(&standby, "weft-standby", stand_by, sampler) == 0;
        while (sampler->running && follow_step(sampler))
            drain(sampler);
    }
    if (has_standby)
        pthread_join(standby, NULL);
    ARRAY_FREE(&polled);
    return NULL;
}

// Returns 0 or an error number.
static int start_thread(struct sampler *sampler) {
    if ((sampler->stop_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        return errno;
    return helper_thread_start(&sampler->thread, "weft-sampler", run, sampler);
}

static void destroy(struct sampler *sampler) {
    if (sampler->stop_fd >= 0)
        close(sampler->stop_fd);
    if (sampler->running)
        running_threads_destroy(sampler->running);
    if (sampler->on_cpus)
        cpu_threads_destroy(sampler->on_cpus);
    translator_finish(sampler->translator);
    ring_merger_free(&sampler->merger);
    events_close(&sampler->events);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

static struct sampler_abilities abilities_of(const struct events *events) {
    uint32_t stack_bytes = plan_stack_bytes(&events->plan, RING_SAMPLES);
    return (struct sampler_abilities){
        .stack_bytes = stack_bytes,
        .whole_stacks = stack_bytes == FULL_SAMPLE_STACK_BYTES ||
                        (*events->plan.named->sampled.name && stack_bytes == FULL_WAIT_STACK_BYTES),
        .leaves_headroom = !events->lacks_headroom,
        .samples_kernel = events->plan.samples_kernel,
        .wait_stacks = events->plan.ring_bytes[RING_WAIT_STACKS] > 0,
        .wakers = events->plan.has_tracepoints};
}

// Each gets a note. The gravest comes last, and so stays in `shortfall`.
static void note_shortfalls(const struct sampler_options *options, struct sampler_abilities can,
                            struct error *shortfall) {
    char *cut = string_format("little memory may be locked, so stacks deeper than %s are cut: "
                              "raise `ulimit -l`",
                              format_size(can.stack_bytes).text);
    const struct {
        bool applies;
        const char *text;
    } notes[] = {
        {!can.whole_stacks, cut},
        {!can.leaves_headroom,
         "the program is left no locked memory for io_uring and the like: raise `ulimit -l`"},
        {options->waits && can.wait_stacks && !can.wakers,
         "waits have no wakers, as the scheduler's tracepoints are out of reach: see `weft doctor`"},
        {options->waits && !can.wait_stacks && options->attach,
         "for this user waits have neither stacks nor wakers: see `weft doctor`"},
        {options->waits && !can.wait_stacks && !options->attach,
         "for this user waits have no wakers from the kernel, and stacks only at libc's calls: see `weft doctor`"},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        if (notes[i].applies) {
            trace_writer_note(options->writer, "%s", notes[i].text);
            error_set(shortfall, "%s", notes[i].text);
        }
    }
    free(cut);
}

enum sampler_reach sampler_probe(void) {
    for (enum sampler_reach reach = SAMPLER_KERNEL; reach != SAMPLER_DENIED; reach--) {
        int fd = perf_open_idle_event(reach == SAMPLER_KERNEL);
        if (fd >= 0) {
            close(fd);
            return reach;
        }
    }
    return SAMPLER_DENIED;
}

bool sampler_survey(bool waits, struct sampler_abilities *abilities, struct error *error) {
    struct events events; // on ourselves: with no exec they never start
    static const struct event_request none;
    if (!events_open(&events, (uint32_t)getpid(), &(struct event_wishes){1, waits, false, &none},
                     error))
        return false;
    *abilities = abilities_of(&events);
    events_close(&events);
    return true;
}

// Such an event would open for any user, and then yield nothing.
static bool happens_in_kernel(const struct event_code *event) {
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            event->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool check_sampled_event(const struct events *events, struct error *error) {
    const char *name = events->plan.named->sampled.name;
    ARRAY_EACH (ring, &events->rings)
        if (ring->kind == RING_SAMPLES)
            return events->plan.samples_kernel || !happens_in_kernel(&ring->event) ||
                   error_set(
                       error,
                       "%s happen in the kernel, which this user may not sample: see `weft doctor`",
                       name);
    return error_set(
        error,
        "this machine cannot sample on %s, as is usual in a virtual one; it can on page-faults",
        name);
}

struct sampler *sampler_start(const struct sampler_options *options, struct error *error) {
    struct sampler_options shifted = *options;
    shifted.origin_ns -= perf_clock_offset_ns();
    options = &shifted;
    struct events events;
    // On attach the rings belong to events of our own that never start, and so outlast any thread.
    uint32_t pid = options->attach ? (uint32_t)getpid() : options->pid;
    struct event_wishes wishes = {options->hz, options->waits, options->faults, options->events};
    bool is_cpu_wide = options->attach && attach_request_is_cpu_wide(options->attach);
    if (is_cpu_wide ? !events_open_cpu_wide(&events, options->cgroup, &wishes, error)
                    : !events_open(&events, pid, &wishes, error))
        return NULL;
    if (!check_sampled_event(&events, error)) {
        events_close(&events);
        return NULL;
    }
    struct sampler *sampler = memory_zeroed(1, sizeof *sampler);
    sampler->stop_fd = -1;
    sampler->events = events;
    sampler->origin_ns = options->origin_ns;
    sampler->counters = (struct counters){
        .writer = options->writer, .tasks = options->tasks, .request = options->events};
    char *uncounted = counters_start(&sampler->counters, &events);
    if (uncounted) {
        trace_writer_note(options->writer, "%s", uncounted);
        error_set(error, "%s", uncounted);
    }
    free(uncounted);
    sampler->translator = translator_create(options, &events, &sampler->counters);
    helper_lock_init(&sampler->lock);
    if (is_cpu_wide) {
        sampler->on_cpus = cpu_threads_create(options);
    } else if (options->attach &&
               !(sampler->running = running_threads_create(options, &sampler->events, error))) {
        destroy(sampler);
        return NULL;
    }
    errno = start_thread(sampler);
    if (errno) {
        error_set_errno(error, "cannot start the sampler's thread");
        destroy(sampler);
        return NULL;
    }
    note_shortfalls(options, abilities_of(&events), error);
    return sampler;
}

void sampler_attach(struct sampler *sampler, void (*say)(void *context, const char *line),
                    void *context) {
    for (bool has_more = true; has_more;) {
        drain(sampler);
        pthread_mutex_lock(&sampler->lock);
        has_more = sampler->on_cpus ? cpu_threads_step(sampler->on_cpus, sampler->translator)
                                    : running_threads_step(sampler->running, sampler->translator);
        if (!has_more && sampler->running)
            running_threads_tell(sampler->running, say, context);
        sampler->follows_threads = !has_more;
        pthread_mutex_unlock(&sampler->lock);
    }
}

void sampler_catch_up(struct sampler *sampler) {
    drain(sampler);
}

void sampler_inspect_blocked(struct sampler *sampler, struct site_source sites) {
    drain(sampler);
    pthread_mutex_lock(&sampler->lock);
    translator_inspect_blocked(sampler->translator, sites);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_pause(struct sampler *sampler, struct trace_writer *unfinished) {
    drain(sampler);
    pthread_mutex_lock(&sampler->lock);
    translator_write_open(sampler->translator, unfinished);
}

void sampler_resume(struct sampler *sampler) {
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_finish(struct sampler *sampler) {
    eventfd_write(sampler->stop_fd, 1);
    pthread_join(sampler->thread, NULL);
    events_stop(&sampler->events);
    drain(sampler);
    ARRAY_EACH (ring, &sampler->events.rings)
        translator_lost(sampler->translator, ring, events_unreported_losses(&sampler->events, ring),
                        perf_clock_ns());
    counters_finish(&sampler->counters, &sampler->events, !sampler->running);
    destroy(sampler);
}
