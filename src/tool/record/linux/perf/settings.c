#include "record/linux/perf/settings.h"

#include "base/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_CPUS = 8192 };

void settings_read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

static long read_number(const char *path, long usual) {
    char line[32];
    settings_read_line(path, line, sizeof line);
    return line[0] ? strtol(line, NULL, 10) : usual;
}

struct cpu_list settings_read_cpus(const char *path) {
    struct cpu_list cpus = {0};
    char line[4096]; // such as "0-3,8,10-11"
    settings_read_line(path, line, sizeof line);
    for (char *next = line; *next >= '0' && *next <= '9'; next += *next == ',') {
        long first = strtol(next, &next, 10);
        long last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            ARRAY_PUSH(&cpus, (int)cpu);
    }
    return cpus;
}

// In a container `online` may be made up, and a CPU that is only present may come online later.
struct cpu_list settings_cpus(void) {
    cpu_set_t others[MOST_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof others, others);
    struct cpu_list cpus = settings_read_cpus("/sys/devices/system/cpu/online");
    struct cpu_list present = settings_read_cpus("/sys/devices/system/cpu/present");
    ARRAY_EACH (cpu, &present)
        CPU_SET_S(*cpu, sizeof others, others);
    for (long cpu = present.count ? 0 : sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;)
        CPU_SET_S(cpu, sizeof others, others);
    ARRAY_EACH (cpu, &cpus)
        CPU_CLR_S(*cpu, sizeof others, others);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof others, others))
            ARRAY_PUSH(&cpus, cpu);
    ARRAY_FREE(&present);
    return cpus;
}

static int64_t clock_offset_ns;

static void read_clock_offset(void) {
    char line[128];
    long long seconds = 0, nanoseconds = 0;
    settings_read_line("/proc/self/timens_offsets", line, sizeof line);
    if (sscanf(line, "monotonic %lld %lld", &seconds, &nanoseconds) == 2)
        clock_offset_ns = seconds * NS_PER_S + nanoseconds;
}

int64_t perf_clock_offset_ns(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_clock_offset);
    return clock_offset_ns;
}

long settings_paranoia(void) {
    return read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

uint64_t settings_highest_rate(void) {
    return (uint64_t)read_number("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
}

uint64_t settings_ring_allowance(size_t cpu_count) {
    return (uint64_t)read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024 * cpu_count;
}
