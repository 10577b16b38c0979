#include "trace/time_slices.h"

#include "base/numbers.h"
#include "trace/reader_internal.h"

static int compare_ends(const void *first, const void *second) {
    return COMPARE(((const struct block_header *)first)->last_ns,
                   ((const struct block_header *)second)->last_ns);
}

struct time_slices trace_time_slices(const struct trace *trace, const enum trace_table *tables,
                                     bool counts_zones, uint64_t events) {
    ARRAY(struct block_header) headers = {0};
    ARRAY_EACH (block, &trace->zone_blocks)
        if (counts_zones && block->header.type == BLOCK_ZONES)
            ARRAY_PUSH(&headers, block->header);
    ARRAY_EACH (block, &trace->blocks)
        for (const enum trace_table *table = tables; *table; table++)
            if (block->header.type == *table)
                ARRAY_PUSH(&headers, block->header);
    ARRAY_SORT(&headers, compare_ends);
    struct time_slices slices = {0};
    ARRAY_PUSH(&slices, -2 * TRACE_TIME_LIMIT);
    uint64_t count = 0;
    ARRAY_EACH (header, &headers) {
        count += header->count;
        if (count >= events && header->last_ns > *ARRAY_LAST(&slices) &&
            header->last_ns < TRACE_TIME_LIMIT) {
            ARRAY_PUSH(&slices, header->last_ns);
            count = 0;
        }
    }
    ARRAY_PUSH(&slices, 4 * TRACE_TIME_LIMIT);
    ARRAY_FREE(&headers);
    return slices;
}
