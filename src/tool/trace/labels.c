#include "trace/labels.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "trace/heap.h"
#include "trace/zones.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

bool trace_label(const struct trace *trace, uint32_t process, size_t index, struct label *label) {
    const char *text =
        process ? trace_process(trace, process)->labels : trace_info(trace, LABEL_KEY, index);
    for (; process && text && index; index--)
        text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
    if (!text || !*text)
        return false;
    size_t length = strcspn(text, "=\n");
    const char *value = text + length + (text[length] == '=');
    *label = (struct label){text, value, (int)length, (int)strcspn(value, "\n")};
    return true;
}

char *trace_process_title(const struct trace *trace, uint32_t id) {
    const struct trace_process *process = trace_process(trace, id);
    const struct trace_host *host = trace_definition(trace, TRACE_HOSTS, process->host);
    return trace_last_id(trace, TRACE_HOSTS) > 1 && host->id
               ? string_format("%s: %s", host->name, process->command)
               : string_copy(process->command);
}

static void put_extent(struct bytes *facts, struct trace *trace) {
    bytes_put_varint(facts, (uint64_t)trace_end_ns(trace));
    bytes_put_varint(facts, trace_zone_count(trace));
    bytes_put_varint(facts, trace_allocation_count(trace));
    for (enum trace_table table = TRACE_FIRST_EVENT_TABLE; table < TRACE_TABLE_LIMIT; table++)
        if (trace_row_count(trace, table))
            bytes_put_varint(facts, trace_row_count(trace, table) * TRACE_TABLE_LIMIT + table);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++)
        bytes_put_varint(facts, trace_thread(trace, id)->tid);
}

// An import may have neither a host nor a date, and is told apart by what it holds.
static void put_content(struct bytes *facts, struct trace *trace) {
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_SITES); id++)
        bytes_put_varint(
            facts, XXH3_64bits(trace_site(trace, id)->name, strlen(trace_site(trace, id)->name)));
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_LOCATIONS); id++) {
        const char *function = trace_symbols(trace, id, &(size_t){0})->function;
        bytes_put_varint(facts, XXH3_64bits(function, strlen(function)));
    }
    uint64_t sum = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, &TRACE_EVERYTHING);
    for (const struct trace_sample *row; (row = trace_rows_next(rows));)
        sum = sum * 31 + row->stack + (uint64_t)row->weight_ns + (uint64_t)row->event_count;
    trace_rows_close(rows);
    bytes_put_varint(facts, sum);
}

struct trace_identity trace_identify(struct trace *trace) {
    struct bytes facts = {0};
    bytes_put_string(&facts, trace_info(trace, "started", 0));
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_HOSTS); id++) {
        const struct trace_host *host = trace_definition(trace, TRACE_HOSTS, id);
        bytes_put_string(&facts, host->name);
        bytes_put_string(&facts, host->boot_id);
        bytes_put_varint(&facts, (uint64_t)host->wall_ns);
        bytes_put_varint(&facts, (uint64_t)host->monotonic_ns);
    }
    if (!trace_last_id(trace, TRACE_HOSTS) || trace_info(trace, "origin_ns", 0))
        put_extent(&facts, trace);
    if (trace_info(trace, "imported", 0))
        put_content(&facts, trace);
    XXH128_hash_t hash = XXH3_128bits(facts.items, facts.count);
    ARRAY_FREE(&facts);
    struct trace_identity identity;
    snprintf(identity.text, sizeof identity.text, "%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
    return identity;
}
