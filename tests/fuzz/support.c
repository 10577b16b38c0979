#include "support.h"

#include "base/memory.h"
#include "base/scratch_file.h"
#include "trace/heap.h"
#include "trace/schema.h"
#include "trace/zones.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void check_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

const char *file_holding(const void *data, size_t size) {
    static int descriptor;
    static char *path;
    if (!path) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        path = descriptor_path(descriptor);
    }
    CHECK(ftruncate(descriptor, (off_t)size) == 0);
    CHECK(!size || pwrite(descriptor, data, size, 0) == (ssize_t)size);
    return path;
}

static void read_rows(struct trace *trace, enum trace_table table) {
    uint64_t count = 0;
    struct trace_rows *rows = trace_rows_open(trace, table, &TRACE_EVERYTHING);
    for (const int64_t *time_ns; (time_ns = trace_rows_next(rows)); count++)
        CHECK(*time_ns >= 0);
    trace_rows_close(rows);
    CHECK(count == trace_row_count(trace, table));
}

static void read_zones(struct trace *trace) {
    uint64_t count = 0;
    struct trace_zones *zones = trace_zones_open(trace, &TRACE_EVERYTHING);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones)); count++)
        CHECK(zone->start_ns >= 0 && zone->self_ns >= 0 && zone->self_ns <= zone->dur_ns &&
              zone->start_ns + zone->dur_ns <= trace_end_ns(trace));
    trace_zones_close(zones);
    CHECK(count == trace_zone_count(trace));
}

struct trace *open_sound_trace(const char *path) {
    struct error error;
    struct trace *trace = trace_open(path, &error);
    CHECK(trace);
    for (enum trace_table table = TRACE_FIRST_EVENT_TABLE; table < TRACE_TABLE_LIMIT; table++)
        if (schema_of(table) && trace_row_count(trace, table))
            read_rows(trace, table);
    read_zones(trace);
    struct trace_heap *heap = trace_heap_open(trace, 0);
    while (trace_heap_next(heap))
        continue;
    trace_heap_close(heap);
    if (trace_warning(trace, 0))
        check_failed(trace_warning(trace, 0), __FILE__, __LINE__);
    return trace;
}

uint8_t *exact_copy(const void *data, size_t size) {
    uint8_t *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

uint64_t read_fixed(struct byte_reader *input, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = read_bytes(input, size);
    while (bytes && size--)
        value = value << 8 | bytes[size];
    return value;
}
