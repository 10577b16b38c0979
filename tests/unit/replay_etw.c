// replay_etw TRACE PID CPUS WAITS MOST_HELD_BYTES < RECORDS
// Writes the trace that weft.exe would make of those records of the kernel logger.
// Each is a `struct header` and its payload. An image's path is followed by "|" and its build id.
#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/clock.h"
#include "record/etw/translator.h"
#include "record/stacks/stacks.h"
#include "record/tasks/tasks.h"

#define TICKS_PER_SECOND 10000000
#define ORIGIN_NS (1000 * NS_PER_S)

struct header {
    uint64_t ticks;
    uint32_t provider;
    uint16_t size;
    uint8_t cpu, opcode;
};

static char *find_image(const char *nt_path, struct code_mapping *mapping) {
    const char *bar = strchr(nt_path, '|');
    snprintf(mapping->build_id.text, sizeof mapping->build_id.text, "%s", bar + 1);
    return string_copy_bytes(nt_path, (size_t)(bar - nt_path));
}

static int64_t replay(const struct etw_setup *setup) {
    enum { VERSION = 2 };
    static uint8_t payload[UINT16_MAX];
    struct etw_translator *translator = etw_translator_create(setup);
    uint64_t last_ticks = 0;
    for (struct header header; fread(&header, sizeof header, 1, stdin) &&
                               fread(payload, 1, header.size, stdin) == header.size;) {
        etw_translator_take(translator,
                            &(struct etw_record){header.ticks, header.provider, header.cpu,
                                                 header.size, header.opcode, VERSION, payload});
        last_ticks = max_u64(last_ticks, header.ticks);
    }
    etw_translator_finish(translator);
    return (int64_t)last_ticks * (NS_PER_S / TICKS_PER_SECOND) - ORIGIN_NS;
}

int main(int argc, char **argv) {
    FILE *file = argc == 6 ? fopen(argv[1], "wb") : NULL;
    if (!file)
        return 2;
    struct tick_clock clock = {0};
    struct trace_writer *writer = trace_writer_open(file, argv[1]);
    struct etw_setup setup = {.sampling = {.pid = strtoul(argv[2], NULL, 10),
                                           .waits = strtoul(argv[4], NULL, 10),
                                           .origin_ns = ORIGIN_NS,
                                           .writer = writer,
                                           .tasks = tasks_create(writer, &clock),
                                           .stacks = stacks_create(writer)},
                              .ticks_per_second = TICKS_PER_SECOND,
                              .cpu_count = strtoul(argv[3], NULL, 10),
                              .period_ns = NS_PER_MS,
                              .most_held_bytes = strtoull(argv[5], NULL, 10),
                              .find_image = find_image};
    int64_t end_ns = replay(&setup);
    stacks_finish(setup.sampling.stacks);
    tasks_destroy(setup.sampling.tasks);
    struct error error;
    return !trace_writer_close(writer, end_ns, &error);
}
