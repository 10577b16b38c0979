// sysfs-bus-event_source-devices-events and -format in Linux's Documentation/ABI describe the
// files.
#include "record/linux/perf/event_names.h"

#include "base/memory.h"
#include "record/linux/perf/settings.h"
#include "record/linux/perf/tracepoints.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

enum { UNIT_SHIFT = 32, LINE_BYTES = 512 }; // the first is PERF_PMU_TYPE_SHIFT of Linux 5.13

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct generic_event {
    const char *name, *alias;
    uint32_t type, config;
} generic_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", "", HARDWARE(INSTRUCTIONS)},
    {"cache-references", "", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", "", HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", "", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", "", HARDWARE(REF_CPU_CYCLES)},
    {"cpu-clock", "", SOFTWARE(CPU_CLOCK)},
    {"task-clock", "", SOFTWARE(TASK_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ)},
    {SWITCHES_EVENT, "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {MIGRATIONS_EVENT, "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", "", SOFTWARE(EMULATION_FAULTS)},
};

static const struct generic_event *generic_named(const char *name) {
    for (const struct generic_event *event = generic_events;
         event < generic_events + COUNT_OF(generic_events); event++)
        if (strcasecmp(name, event->name) == 0 || strcasecmp(name, event->alias) == 0)
            return event;
    return NULL;
}

// Such as L1-dcache-load-misses. The lists are in the kernel's order.
static bool find_cache_event(const char *name, struct event_code *code) {
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const outcomes[] = {"loads",        "load-misses", "stores",
                                           "store-misses", "prefetches",  "prefetch-misses"};
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        size_t length = strlen(caches[cache]);
        for (size_t i = 0; i < COUNT_OF(outcomes) &&
                           strncasecmp(name, caches[cache], length) == 0 && name[length] == '-';
             i++) {
            if (strcasecmp(name + length + 1, outcomes[i]) == 0) {
                *code = (struct event_code){.type = PERF_TYPE_HW_CACHE,
                                            .config = {cache | i / 2 << 8 | i % 2 << 16}};
                return true;
            }
        }
    }
    return false;
}

static bool read_file(const char *unit, const char *folder, const char *name,
                      char line[static LINE_BYTES]) {
    char *path = string_format("%s/%s/%s", unit, folder, name);
    settings_read_line(path, line, LINE_BYTES);
    line[strcspn(line, "\n")] = '\0';
    free(path);
    return *line;
}

// The folder of the unit that counts for that CPU, to be freed; or NULL.
static char *unit_of(const char *sources, int cpu, bool *is_one_of_several) {
    char *found = NULL, line[LINE_BYTES];
    size_t count = 0;
    DIR *folder = opendir(sources);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        char *unit = string_format("%s/%s", sources, entry->d_name),
             *path = string_format("%s/cpus", unit);
        struct cpu_list cpus = settings_read_cpus(path);
        bool has_cpu = strcmp(entry->d_name, "cpu") == 0;
        ARRAY_EACH (each, &cpus)
            has_cpu |= *each == cpu;
        count += cpus.count > 0;
        if (has_cpu && !found && read_file(unit, ".", "type", line))
            found = string_copy(unit);
        ARRAY_FREE(&cpus);
        free(path);
        free(unit);
    }
    if (folder)
        closedir(folder);
    *is_one_of_several = count > 1;
    return found;
}

// The term's format, such as "config:0-7,32-35", says which bits take its value.
static bool add_term(const char *unit, char *term, struct event_code *code) {
    char format[LINE_BYTES], *equals = strchr(term, '='), *end = NULL;
    uint64_t value = equals ? strtoull(equals + 1, &end, 0) : 1;
    if (equals)
        *equals = '\0';
    if ((end && *end) || !read_file(unit, "format", term, format) ||
        strncmp(format, "config", 6) != 0 || !strchr(format, ':'))
        return false;
    size_t word = format[6] == ':' ? 0 : (size_t)(format[6] - '0');
    for (char *next = strchr(format, ':');
         word < COUNT_OF(code->config) && (*next == ':' || *next == ',');) {
        unsigned long bit = strtoul(next + 1, &next, 10),
                      last = *next == '-' ? strtoul(next + 1, &next, 10) : bit;
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            code->config[word] |= (value & 1) << bit;
    }
    return word < COUNT_OF(code->config);
}

static bool find_in_unit(const char *unit, const char *name, struct event_code *code) {
    char terms[LINE_BYTES], *rest;
    bool is_sound = *name != '.' && !strchr(name, '/') && read_file(unit, "events", name, terms);
    for (char *term = terms; is_sound && (term = strtok_r(term, ",", &rest)); term = NULL)
        is_sound = add_term(unit, term, code);
    return is_sound;
}

static bool is_raw(const char *name) {
    return *name == 'r' && strlen(name) >= 3 && strlen(name) <= 17 &&
           !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")];
}

bool event_code_find(const char *sources, const char *name, int cpu, struct event_code *code) {
    const struct generic_event *generic = generic_named(name);
    *code = (struct event_code){.type = generic ? generic->type : PERF_TYPE_TRACEPOINT,
                                .config = {generic ? generic->config : 0}};
    if (strchr(name, ':'))
        return (code->config[0] = tracepoint_id(name));
    if (code->type == PERF_TYPE_SOFTWARE)
        return true;
    bool is_hybrid, is_found = generic || find_cache_event(name, code);
    char *unit = unit_of(sources, cpu, &is_hybrid), line[LINE_BYTES];
    uint32_t unit_type = unit && read_file(unit, ".", "type", line)
                             ? (uint32_t)strtoul(line, NULL, 10)
                             : PERF_TYPE_RAW;
    if (is_found) {
        // Arm's units take a generic event by its CPU alone, and before Linux 6.6 in no other way.
        if (is_hybrid && unit && strncmp(basename(unit), "cpu_", 4) == 0)
            code->config[0] |= (uint64_t)unit_type << UNIT_SHIFT;
    } else {
        *code = (struct event_code){.type = unit_type,
                                    .config = {is_raw(name) ? strtoull(name + 1, NULL, 16) : 0}};
        is_found = is_raw(name) || (unit && find_in_unit(unit, name, code));
    }
    free(unit);
    return is_found;
}

bool event_name_check(char name[static EVENT_NAME_BYTES], struct error *error) {
    const struct generic_event *generic = generic_named(name);
    if (generic)
        snprintf(name, EVENT_NAME_BYTES, "%s", generic->name);
    struct cpu_list cpus = settings_cpus();
    bool is_known = false;
    ARRAY_EACH (cpu, &cpus)
        is_known = is_known || event_code_find(EVENT_SOURCES, name, *cpu, &(struct event_code){0});
    ARRAY_FREE(&cpus);
    if (!is_known && strchr(name, ':'))
        return error_set(error, "there is no tracepoint '%s', or only root may see it", name);
    return is_known ||
           error_set(
               error,
               "no event is named '%s': try cycles, instructions, cache-misses, branch-misses, page-faults, "
               "L1-dcache-load-misses, a code such as r01c2, or a name in " EVENT_SOURCES
               "/*/events",
               name);
}
