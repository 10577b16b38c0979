#include "record/linux/perf/settings.h"

#include <stdio.h>
#include <unistd.h>

// The first line of a small file, or "".
static void read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

static long read_number(const char *path, long usual) {
    char line[32];
    read_line(path, line, sizeof line);
    return line[0] ? strtol(line, NULL, 10) : usual;
}

struct cpu_list settings_online_cpus(void) {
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

long settings_paranoia(void) {
    return read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

uint64_t settings_ring_allowance(size_t cpu_count) {
    return (uint64_t)read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * 1024 * cpu_count;
}
