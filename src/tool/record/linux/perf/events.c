#include "record/linux/perf/events.h"

#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/perf/headroom.h"
#include "record/linux/perf/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    // Rings are smaller than the largest only to keep those of all CPUs within their budget.
    LARGEST_SAMPLE_RING = 4 << 20,
    SAMPLE_RING_BUDGET = 32 << 20,
    LARGEST_WAIT_RING = 32 << 20,
    WAIT_RING_BUDGET = 256 << 20,
    LARGEST_FAULT_RING = 8 << 20,
    FAULT_RING_BUDGET = 64 << 20,
    COMFORTABLE_RING = 1 << 20,
    // And smaller than comfortable only for want of locked memory.
    SMALLEST_USEFUL_RING = 128 << 10,
    SMALLEST_RING = 32 << 10,
    TASK_RING_DIVISOR = 4,
    COUNT_RING_DIVISOR = 4,
    SHORTEST_PERIOD_NS = 10000, // the kernel's timer goes no faster
};

// All but the first leave the cause in `errno`.
enum outcome { OPENED, EVENT_REFUSED, TRACEPOINT_REFUSED, RING_REFUSED };

static int open_event(const struct events *events, const struct perf_event_attr *attributes,
                      uint32_t pid, int cpu) {
    return events->plan.is_cpu_wide ? perf_open_cpu_event(attributes, events->plan.cgroup, cpu)
                                    : perf_event_open(attributes, pid, cpu);
}

static enum outcome add_wakeups(const struct events *events, struct ring *ring, uint32_t pid) {
    struct perf_event_attr attributes = plan_wakeup_attributes(&events->plan);
    ring->wakeups_fd = open_event(events, &attributes, pid, (int)ring->cpu);
    if (ring->wakeups_fd < 0 || ioctl(ring->wakeups_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return TRACEPOINT_REFUSED;
    return OPENED;
}

// Few processors are precise, and only for some events.
static void open_named_event(const struct events *events, uint32_t pid, struct ring *ring,
                             const struct requested_event *named) {
    errno = ENOENT;
    if (!event_code_find(EVENT_SOURCES, named->name, (int)ring->cpu, &ring->event))
        return;
    ring->event.period = named->period ? named->period : plan_event_period(&events->plan, ring);
    ring->event.precision = ring->kind == RING_SAMPLES && event_is_of_processor(&ring->event)
                                ? PRECISION_WITHOUT_SKID
                                : 0;
    for (;; ring->event.precision--) {
        struct perf_event_attr attributes = plan_ring_attributes(&events->plan, ring);
        if ((ring->fd = open_event(events, &attributes, pid, (int)ring->cpu)) >= 0 ||
            !ring->event.precision)
            return;
    }
}

// The ring of tasks has been opened first, so what is refused of a named event is that event.
static enum outcome open_ring(struct events *events, uint32_t pid, int cpu, enum ring_kind kind,
                              uint32_t site) {
    const struct event_request *named = events->plan.named;
    struct ring ring = {.fd = -1,
                        .wakeups_fd = -1,
                        .kind = kind,
                        .site = site,
                        .cpu = (uint32_t)cpu,
                        .cpu_index = events->cpu_count};
    if (site) {
        open_named_event(events, pid, &ring,
                         site == SAMPLED_EVENT_SITE ? &named->sampled
                                                    : &named->counters[site - FIRST_COUNTER_SITE]);
        if (ring.fd < 0)
            return errno == EMFILE ? EVENT_REFUSED : OPENED;
    } else {
        struct perf_event_attr attributes = plan_ring_attributes(&events->plan, &ring);
        if ((ring.fd = open_event(events, &attributes, pid, cpu)) < 0)
            return attributes.type == PERF_TYPE_TRACEPOINT ? TRACEPOINT_REFUSED : EVENT_REFUSED;
        ring_skip_preemptions(&attributes, kind, ring.fd);
    }
    ARRAY_PUSH(&events->rings, ring);
    if (!ring_map(ARRAY_LAST(&events->rings), events->plan.ring_bytes[kind]))
        return RING_REFUSED;
    bool takes_wakeups = kind == RING_TASKS && events->plan.has_tracepoints;
    return takes_wakeups ? add_wakeups(events, ARRAY_LAST(&events->rings), pid) : OPENED;
}

static enum outcome open_cpu(struct events *events, uint32_t pid, int cpu) {
    const struct event_request *named = events->plan.named;
    enum outcome outcome = open_ring(events, pid, cpu, RING_TASKS, 0);
    // What another CPU accepted is refused only by one that has gone offline, or does not exist.
    if (outcome == EVENT_REFUSED && (errno == ENODEV || (errno == EINVAL && events->cpu_count)))
        return OPENED;
    for (enum ring_kind kind = RING_SAMPLES; outcome == OPENED && kind < RING_COUNTS; kind++)
        if (events->plan.ring_bytes[kind])
            outcome =
                open_ring(events, pid, cpu, kind,
                          kind == RING_SAMPLES && *named->sampled.name ? SAMPLED_EVENT_SITE : 0);
    for (uint32_t i = 0; outcome == OPENED && i < named->counter_count; i++)
        if (strcmp(named->counters[i].name, SWITCHES_EVENT) != 0 &&
            strcmp(named->counters[i].name, MIGRATIONS_EVENT) != 0)
            outcome = open_ring(events, pid, cpu, RING_COUNTS, FIRST_COUNTER_SITE + i);
    events->cpu_count++;
    return outcome;
}

// On failure nothing stays open.
static enum outcome open_cpus(struct events *events, uint32_t pid, const struct cpu_list *cpus) {
    enum outcome outcome = OPENED;
    for (size_t i = 0; outcome == OPENED && i < cpus->count; i++)
        outcome = open_cpu(events, pid, cpus->items[i]);
    if (outcome == OPENED && !events->cpu_count)
        outcome = EVENT_REFUSED;
    int cause = errno;
    if (outcome != OPENED)
        events_close(events);
    errno = cause;
    return outcome;
}

// None gets smaller than a page, which may have 64 KiB.
static bool shrink_rings(struct event_plan *plan, uint64_t smallest) {
    uint64_t *bytes = plan->ring_bytes;
    enum ring_kind larger = bytes[RING_WAIT_STACKS] > bytes[RING_SAMPLES] ? RING_WAIT_STACKS
                            : bytes[RING_FAULTS] > bytes[RING_TASKS]      ? RING_FAULTS
                            : bytes[RING_SAMPLES] > TASK_RING_DIVISOR * bytes[RING_TASKS]
                                ? RING_SAMPLES
                                : RING_KINDS;
    if (larger == RING_KINDS && bytes[RING_SAMPLES] <= max_u64(smallest, host_page_bytes()))
        return false;
    for (enum ring_kind kind = 0; kind < RING_KINDS; kind++)
        if (larger == RING_KINDS || kind == larger)
            bytes[kind] /= bytes[kind] > host_page_bytes() ? 2 : 1;
    return true;
}

static bool give_up(bool *feature) {
    bool had_it = *feature;
    *feature = false;
    return had_it;
}

// Gives up the next thing that may have caused the refusal. False if nothing is left.
static bool ask_for_less(struct event_plan *plan, enum outcome outcome, uint64_t smallest_ring) {
    if (outcome == RING_REFUSED)
        return (errno == EPERM || errno == ENOMEM) && shrink_rings(plan, smallest_ring);
    if (outcome == TRACEPOINT_REFUSED)
        return give_up(&plan->has_tracepoints);
    if (errno == EINVAL) // the newest first
        return give_up(&plan->counts_lost) || give_up(&plan->has_build_ids);
    if (errno != EACCES && errno != EPERM)
        return false;
    // A switch happens in the kernel: that event would open, and then yield nothing.
    plan->ring_bytes[RING_WAIT_STACKS] = 0;
    plan->has_tracepoints = false;
    return give_up(&plan->samples_kernel);
}

static enum outcome negotiate(struct events *events, uint32_t pid, const struct cpu_list *cpus,
                              uint64_t smallest_ring) {
    enum outcome outcome;
    do
        outcome = open_cpus(events, pid, cpus);
    while (outcome != OPENED && ask_for_less(&events->plan, outcome, smallest_ring));
    return outcome;
}

static bool explain(const struct event_plan *plan, enum outcome outcome, int cause,
                    struct error *error) {
    long paranoia = settings_paranoia();
    bool denied = cause == EACCES || cause == EPERM;
    if (outcome == RING_REFUSED && denied)
        return error_set(error, "no locked memory is left for sample buffers: raise `ulimit -l`");
    if (cause == EMFILE)
        return error_set(error, "sampling needs several open files a CPU: raise `ulimit -n`");
    if (denied && plan->is_cpu_wide)
        return error_set(error, "you may not watch whole CPUs, as --all, --cgroup and --unit do: "
                                "use sudo, or attach to your own processes with -p");
    if (plan->is_cpu_wide && plan->cgroup >= 0 && (cause == EBADF || cause == ENOENT))
        return error_set(
            error,
            "that cgroup has no perf_event controller: version 2 adds it once any is enabled in the root's cgroup.subtree_control");
    if (denied && paranoia > 2)
        return error_set(error,
                         "kernel.perf_event_paranoid is %ld: allow sampling with "
                         "`sudo sysctl kernel.perf_event_paranoid=2`",
                         paranoia);
    if (denied || cause == ENOSYS)
        return error_set(error, "perf_event_open is blocked or missing: a container needs "
                                "`--cap-add PERFMON`, and the kernel CONFIG_PERF_EVENTS");
    errno = cause;
    return error_set_errno(error, "cannot open perf events");
}

// Returns the limit as it was, which is the program's.
static uint64_t raise_limit(int resource) {
    struct rlimit limit = {0};
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit.rlim_cur;
}

static uint64_t preferred_ring_bytes(uint64_t largest, uint64_t budget, size_t cpu_count) {
    uint64_t bytes = largest;
    while (bytes > COMFORTABLE_RING && bytes * cpu_count > budget)
        bytes /= 2;
    return bytes;
}

static struct event_plan preferred_plan(const struct event_wishes *wishes, size_t cpu_count) {
    uint64_t faults = preferred_ring_bytes(LARGEST_FAULT_RING, FAULT_RING_BUDGET, cpu_count);
    uint64_t samples = preferred_ring_bytes(LARGEST_SAMPLE_RING, SAMPLE_RING_BUDGET, cpu_count);
    uint64_t waits = preferred_ring_bytes(LARGEST_WAIT_RING, WAIT_RING_BUDGET, cpu_count);
    struct event_plan plan = {
        .period_ns = max_i64(NS_PER_S / max_i64(wishes->hz, 1), SHORTEST_PERIOD_NS),
        .ring_bytes = {[RING_TASKS] = samples / TASK_RING_DIVISOR,
                       [RING_SAMPLES] = *wishes->named->sampled.name ? waits : samples,
                       [RING_WAIT_STACKS] = wishes->wait_stacks ? waits : 0,
                       [RING_FAULTS] = wishes->faults ? faults : 0,
                       [RING_COUNTS] = samples / COUNT_RING_DIVISOR},
        .named = wishes->named,
        .samples_kernel = true,
        .has_build_ids = true,
        .counts_lost = true};
    plan.has_tracepoints = wishes->wait_stacks && tracepoints_find(&plan.tracepoints);
    return plan;
}

// `target` has the plan's fields that say so.
static bool open_for(struct events *events, uint32_t pid, struct event_plan target,
                     const struct event_wishes *wishes, struct error *error) {
    raise_limit(RLIMIT_NOFILE); // modules take descriptors too
    uint64_t program_limit = raise_limit(RLIMIT_MEMLOCK);
    struct cpu_list cpus = settings_cpus();
    struct event_plan preferred = preferred_plan(wishes, cpus.count);
    preferred.is_cpu_wide = target.is_cpu_wide;
    preferred.cgroup = target.cgroup;
    *events = (struct events){.plan = preferred};

    struct headroom headroom = {0};
    bool reserved = headroom_reserve(&headroom, program_limit, settings_ring_allowance(cpus.count));
    enum outcome outcome =
        negotiate(events, pid, &cpus, reserved ? SMALLEST_USEFUL_RING : SMALLEST_RING);
    int cause = errno;
    headroom_release(&headroom);
    if (reserved && outcome == RING_REFUSED) {
        *events = (struct events){.plan = preferred, .lacks_headroom = true};
        outcome = negotiate(events, pid, &cpus, SMALLEST_RING);
        cause = errno;
    }
    ARRAY_FREE(&cpus);
    return outcome == OPENED || explain(&preferred, outcome, cause, error);
}

bool events_open(struct events *events, uint32_t pid, const struct event_wishes *wishes,
                 struct error *error) {
    return open_for(events, pid, (struct event_plan){.cgroup = -1}, wishes, error);
}

static void switch_all(const struct events *events, unsigned long request) {
    ARRAY_EACH (ring, &events->rings) {
        ioctl(ring->fd, request, 0);
        if (ring->wakeups_fd >= 0)
            ioctl(ring->wakeups_fd, request, 0);
        ARRAY_EACH (fd, &ring->thread_fds)
            ioctl(*fd, request, 0);
    }
}

bool events_open_cpu_wide(struct events *events, const char *cgroup,
                          const struct event_wishes *wishes, struct error *error) {
    struct event_plan target = {.is_cpu_wide = true,
                                .cgroup =
                                    cgroup ? open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1};
    if (cgroup && target.cgroup < 0)
        return error_set_errno(error, "cannot open %s", cgroup);
    bool is_open = open_for(events, 0, target, wishes, error);
    if (cgroup)
        close(target.cgroup);
    switch_all(events, PERF_EVENT_IOC_ENABLE);
    return is_open;
}

void events_stop(struct events *events) {
    switch_all(events, PERF_EVENT_IOC_DISABLE);
}

void events_close(struct events *events) {
    ARRAY_EACH (ring, &events->rings)
        ring_close(ring);
    ARRAY_FREE(&events->rings);
    events->cpu_count = 0;
}

static void add_reading(struct event_reading *sum, int fd) {
    struct event_reading part = {0};
    if (fd >= 0 && read(fd, &part, sizeof part) > 0)
        *sum = (struct event_reading){sum->count + part.count, sum->enabled_ns + part.enabled_ns,
                                      sum->running_ns + part.running_ns, sum->lost + part.lost};
}

struct event_reading events_read(const struct ring *ring) {
    struct event_reading sum = {0};
    add_reading(&sum, ring->fd);
    ARRAY_EACH (fd, &ring->thread_fds)
        add_reading(&sum, *fd);
    return sum;
}

uint64_t events_unreported_losses(const struct events *events, const struct ring *ring) {
    if (!events->plan.counts_lost)
        return 0;
    struct event_reading sum = events_read(ring);
    add_reading(&sum, ring->wakeups_fd);
    return sum.lost - min_u64(sum.lost, ring->reported_lost);
}
