#include "record/linux/perf/thread_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

// For modules, for /proc, and for the processes whose zones are taken.
enum { MOST_SPARED_DESCRIPTORS = 1024, SPARED_SHARE = 4 };

static size_t events_of(const struct ring *ring) {
    return ring->wakeups_fd >= 0 ? 2 : 1;
}

static bool add_event(const struct thread_events *opener, struct ring *ring,
                      struct perf_event_attr attributes, uint32_t tid) {
    attributes.disabled = attributes.enable_on_exec = 0;
    attributes.inherit_thread = opener->only_threads_inherit;
    int fd = perf_event_open(&attributes, tid, (int)ring->cpu);
    if (fd < 0)
        return false;
    ARRAY_PUSH(&ring->thread_fds, fd);
    if (fd > opener->most_descriptor) {
        errno = EMFILE;
        return false;
    }
    ring_skip_preemptions(&attributes, ring->kind, fd);
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
}

static void keep_only(struct events *events, size_t threads) {
    ARRAY_EACH (ring, &events->rings)
        while (ring->thread_fds.count > threads * events_of(ring))
            close(ring->thread_fds.items[--ring->thread_fds.count]);
}

int thread_events_open(const struct thread_events *opener, uint32_t tid) {
    struct events *events = opener->events;
    size_t threads = events->rings.items->thread_fds.count / events_of(events->rings.items);
    ARRAY_EACH (ring, &events->rings) {
        if (!add_event(opener, ring, plan_ring_attributes(&events->plan, ring), tid) ||
            (ring->wakeups_fd >= 0 &&
             !add_event(opener, ring, plan_wakeup_attributes(&events->plan), tid))) {
            int cause = errno;
            keep_only(events, threads);
            return cause;
        }
    }
    return 0;
}

uint64_t thread_events_limit_for(const struct thread_events *opener, size_t threads) {
    uint64_t each = 0;
    ARRAY_EACH (ring, &opener->events->rings)
        each += events_of(ring);
    return (threads + 1) * each + 2 * MOST_SPARED_DESCRIPTORS;
}

// Returns 0 or an error number.
static int try_idle_event(const struct thread_events *opener, uint32_t tid) {
    struct perf_event_attr attributes =
        plan_ring_attributes(&opener->events->plan, opener->events->rings.items);
    attributes.inherit_thread = opener->only_threads_inherit;
    int fd = perf_event_open(&attributes, tid, (int)opener->events->rings.items->cpu);
    return fd < 0 ? errno : close(fd);
}

bool thread_events_prepare(struct thread_events *opener, struct events *events, uint32_t tid,
                           bool omits_children, struct error *error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t most = min_u64(limit.rlim_cur, INT32_MAX);
    *opener =
        (struct thread_events){events, omits_children,
                               (int)(most - min_u64(most / SPARED_SHARE, MOST_SPARED_DESCRIPTORS))};
    if (try_idle_event(opener, tid) == EINVAL) // before Linux 5.13
        opener->only_threads_inherit = false;
    errno = try_idle_event(opener, tid);
    return !errno || errno == ESRCH ||
           error_set_errno(error, "cannot open perf events for process %u", tid);
}
