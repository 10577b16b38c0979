#include "record/linux/perf/running_threads.h"

#include "record/linux/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>

enum { MOST_TRIES = 4 };

static bool add_event(struct ring *ring, struct perf_event_attr attributes, uint32_t tid) {
    attributes.enable_on_exec = 0;
    int fd = perf_event_open(&attributes, tid, (int)ring->cpu);
    if (fd < 0)
        return errno == ESRCH;
    ARRAY_PUSH(&ring->thread_fds, fd);
    ring_skip_preemptions(&attributes, ring->kind, fd);
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
}

static bool follow_thread(struct events *events, uint32_t tid) {
    ARRAY_EACH (ring, &events->rings)
        if (!add_event(ring, plan_ring_attributes(&events->plan, ring->kind), tid) ||
            (ring->wakeups_fd >= 0 && !add_event(ring, plan_wakeup_attributes(&events->plan), tid)))
            return false;
    return true;
}

// Both lists are in order of age.
static size_t count_newcomers(const struct tids *known, uint32_t pid) {
    struct tids now = procfs_threads(pid);
    size_t kept = 0;
    ARRAY_EACH (tid, known)
        kept += kept < now.count && now.items[kept] == *tid;
    size_t newcomers = now.count - kept;
    ARRAY_FREE(&now);
    return newcomers;
}

static bool try_to_follow(struct events *events, uint32_t pid, size_t *unsure,
                          struct error *error) {
    ARRAY_EACH (ring, &events->rings)
        ring_close_threads(ring);
    struct tids tids = procfs_threads(pid);
    bool is_followed = true;
    for (size_t i = 0; is_followed && i < tids.count; i++)
        is_followed = follow_thread(events, tids.items[i]);
    if (!is_followed && errno == EMFILE)
        error_set(error, "sampling %zu threads needs %zu open files: raise `ulimit -n`", tids.count,
                  tids.count * (events->rings.count + events->cpu_count));
    else if (!is_followed)
        error_set_errno(error, "cannot open perf events for process %u", pid);
    *unsure = count_newcomers(&tids, pid);
    ARRAY_FREE(&tids);
    return is_followed;
}

// Whether a new thread has inherited the events cannot be told, and with a second set all of it
// would count twice. So one that begins meanwhile means starting over.
bool running_threads_follow(struct events *events, uint32_t pid, size_t *unsure,
                            struct error *error) {
    for (int tries = 1; try_to_follow(events, pid, unsure, error); tries++)
        if (!*unsure || tries == MOST_TRIES)
            return true;
    return false;
}

void running_threads_start(struct events *events) {
    ARRAY_EACH (ring, &events->rings)
        ARRAY_EACH (fd, &ring->thread_fds)
            ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}
