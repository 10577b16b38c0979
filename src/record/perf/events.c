#include "record/perf/events.h"

#include "base/numbers.h"
#include "record/perf/records.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 32 << 10,
    RING_BUDGET = 32 << 20, // for all CPUs, as long as each gets a comfortable ring
    COMFORTABLE_RING = 1 << 20,
    TASK_RING_DIVISOR = 4,
    FEWEST_SAMPLES_IN_RING = 8,
    SHORTEST_PERIOD_NS = 10000, // the kernel's timer goes no faster
    FORMAT_LOST = 1 << 4,       // PERF_FORMAT_LOST, which headers before Linux 6.0 lack
};

struct cpu_list {
    int *items;
    size_t count, capacity;
};

enum outcome { OPENED, EVENT_REFUSED, RING_REFUSED };

// The first line of a small file, or "".
static void read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

static struct cpu_list online_cpus(void) {
    struct cpu_list cpus = {0};
    char line[4096]; // such as "0-3,8,10-11"
    read_line("/sys/devices/system/cpu/online", line, sizeof line);
    for (char *next = line; *next >= '0' && *next <= '9'; next += *next == ',') {
        long first = strtol(next, &next, 10);
        long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long cpu = first; cpu <= last; cpu++)
            ARRAY_PUSH(&cpus, (int)cpu);
    }
    for (long cpu = 0, count = cpus.count ? 0 : sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
        ARRAY_PUSH(&cpus, (int)cpu);
    return cpus;
}

static struct perf_event_attr common_attributes(const struct events *events) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .read_format = events->counts_lost ? FORMAT_LOST : 0,
                                    .disabled = 1,
                                    .enable_on_exec = 1,
                                    .inherit = 1,
                                    .exclude_kernel = !events->samples_kernel,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC_RAW,
                                    // Nobody polls, and a wake-up costs the program an interrupt.
                                    .watermark = 1,
                                    .wakeup_watermark = UINT32_MAX};
}

static struct perf_event_attr sample_attributes(const struct events *events) {
    struct perf_event_attr attributes = common_attributes(events);
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = (uint64_t)events->period_ns;
    attributes.sample_type = RECORD_SAMPLE_FIELDS;
    attributes.exclude_callchain_user = 1;
    attributes.sample_regs_user = ARCH_PERF_REGISTER_MASK;
    attributes.sample_stack_user = events->stack_copy_bytes;
    return attributes;
}

static struct perf_event_attr task_attributes(const struct events *events) {
    struct perf_event_attr attributes = common_attributes(events);
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.sample_type = RECORD_ORIGIN_FIELDS;
    attributes.task = attributes.comm = attributes.comm_exec = 1;
    attributes.mmap = attributes.mmap2 = 1;
    attributes.build_id = events->has_build_ids;
    attributes.context_switch = !events->samples_kernel;
    return attributes;
}

static enum outcome open_ring(struct events *events, uint32_t pid, int cpu, struct ring ring) {
    struct perf_event_attr attributes =
        ring.holds_samples ? sample_attributes(events) : task_attributes(events);
    ring.fd = (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (ring.fd < 0)
        return EVENT_REFUSED;
    ARRAY_PUSH(&events->rings, ring);
    uint64_t size = events->sample_ring_bytes / (ring.holds_samples ? 1 : TASK_RING_DIVISOR);
    return ring_map(ARRAY_LAST(&events->rings), size) ? OPENED : RING_REFUSED;
}

// On failure nothing stays open, and `errno` has the cause.
static enum outcome open_rings(struct events *events, uint32_t pid, const struct cpu_list *cpus) {
    events->stack_copy_bytes =
        min_u64(FULL_STACK_COPY_BYTES, events->sample_ring_bytes / FEWEST_SAMPLES_IN_RING);
    for (size_t i = 0; i < 2 * cpus->count; i++) {
        struct ring ring = {.cpu_index = i / 2, .holds_samples = i % 2};
        enum outcome outcome = open_ring(events, pid, cpus->items[ring.cpu_index], ring);
        if (outcome != OPENED) {
            int cause = errno;
            events_close(events);
            errno = cause;
            return outcome;
        }
    }
    return OPENED;
}

// Gives up the next thing that may have caused the refusal. False if nothing is left.
static bool ask_for_less(struct events *events, enum outcome outcome, int cause) {
    if (outcome == RING_REFUSED) {
        events->sample_ring_bytes /= 2;
        return (cause == EPERM || cause == ENOMEM) && events->sample_ring_bytes >= SMALLEST_RING;
    }
    bool *feature = NULL;
    if (cause == EACCES || cause == EPERM)
        feature = &events->samples_kernel;
    else if (cause == EINVAL) // the newest first
        feature = events->counts_lost ? &events->counts_lost : &events->has_build_ids;
    if (!feature || !*feature)
        return false;
    *feature = false;
    return true;
}

static bool explain(enum outcome outcome, int cause, struct error *error) {
    char line[32];
    read_line("/proc/sys/kernel/perf_event_paranoid", line, sizeof line);
    long paranoia = strtol(line, NULL, 10);
    bool denied = cause == EACCES || cause == EPERM;
    if (outcome == RING_REFUSED && denied)
        return error_set(error, "no locked memory is left for sample buffers: raise `ulimit -l`");
    if (cause == EMFILE)
        return error_set(error, "sampling needs two open files for each CPU: raise `ulimit -n`");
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

// Rings and modules take descriptors. The program is forked already, and keeps its own limit.
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static uint64_t preferred_ring_bytes(size_t cpu_count) {
    uint64_t bytes = LARGEST_RING;
    while (bytes > COMFORTABLE_RING && bytes * cpu_count > RING_BUDGET)
        bytes /= 2;
    return bytes;
}

bool events_open(struct events *events, uint32_t pid, uint32_t hz, struct error *error) {
    allow_many_files();
    struct cpu_list cpus = online_cpus();
    *events = (struct events){.cpu_count = cpus.count,
                              .period_ns = max_i64(NS_PER_S / max_i64(hz, 1), SHORTEST_PERIOD_NS),
                              .sample_ring_bytes = preferred_ring_bytes(cpus.count),
                              .samples_kernel = true,
                              .has_build_ids = true,
                              .counts_lost = true};
    enum outcome outcome;
    int cause;
    do {
        outcome = open_rings(events, pid, &cpus);
        cause = errno;
    } while (outcome != OPENED && ask_for_less(events, outcome, cause));
    ARRAY_FREE(&cpus);
    return outcome == OPENED || explain(outcome, cause, error);
}

void events_stop(struct events *events) {
    ARRAY_EACH (ring, &events->rings)
        ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void events_close(struct events *events) {
    ARRAY_EACH (ring, &events->rings)
        ring_close(ring);
    ARRAY_FREE(&events->rings);
}

uint64_t events_unreported_losses(const struct events *events, const struct ring *ring) {
    struct {
        uint64_t value, lost;
    } counts;
    if (!events->counts_lost || read(ring->fd, &counts, sizeof counts) != sizeof counts)
        return 0;
    return counts.lost - min_u64(counts.lost, ring->reported_lost);
}
