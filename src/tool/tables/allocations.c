// A block's row comes when it is freed, or when its process ends.
#include "analysis/heap/heap_amount.h"
#include "analysis/heap/reach.h"
#include "base/memory.h"
#include "tables/table.h"

struct row {
    struct trace_allocation block;
    struct value freed_ns;
    uint32_t freed_by;
    enum trace_reach reach;
};

struct scan {
    struct trace *trace;
    struct trace_heap *heap;
    struct map reaches;
    struct trace_filter filter;
    uint64_t unfinished; // selected blocks whose rows are still to come
    struct row row;
};

static uint64_t count_allocations(const struct table *table, struct trace *trace) {
    (void)table;
    return trace_allocation_count(trace);
}

static void *open_heap(const struct table *table, struct table_source *source,
                       const struct table_bounds *bounds) {
    (void)table;
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->trace = source->trace;
    scan->filter = table_bounds_filter(bounds);
    scan->heap =
        trace_heap_open(source->trace, trace_thread(source->trace, scan->filter.thread)->process);
    return scan;
}

static const void *next_block(void *state) {
    struct scan *scan = state;
    for (const struct trace_heap_event *event; (event = trace_heap_next(scan->heap));) {
        const struct trace_allocation *block = event->block;
        if (event->time_ns >= scan->filter.to_ns && !scan->unfinished)
            break;
        if (block->time_ns < scan->filter.from_ns || block->time_ns >= scan->filter.to_ns ||
            !trace_filter_has_thread(&scan->filter, block->thread))
            continue;
        if (event->change != HEAP_ALLOCATED) {
            scan->unfinished--;
            bool is_freed = event->change == HEAP_FREED;
            scan->row =
                (struct row){*block, is_freed ? value_integer(event->time_ns) : value_null(),
                             event->thread, block_reach(scan->trace, block, &scan->reaches)};
            return &scan->row;
        }
        scan->unfinished++;
    }
    return NULL;
}

static void close_heap(void *state) {
    trace_heap_close(((struct scan *)state)->heap);
    map_free(&((struct scan *)state)->reaches);
    free(state);
}

static const struct table_scanner scanner = {count_allocations, open_heap, next_block, close_heap,
                                             true};

static const struct trace_pool *pool_of(const struct trace *trace, const struct row *row) {
    return trace_pool(trace, row->block.pool);
}

static struct value pool(const struct trace *trace, const void *row) {
    return value_text(pool_of(trace, row)->name);
}

static struct value address(const struct trace *trace, const void *row) {
    (void)trace;
    const struct trace_allocation *block = &((const struct row *)row)->block;
    return block->has_address ? value_integer((int64_t)block->address) : value_null();
}

static struct value freed_ns(const struct trace *trace, const void *row) {
    (void)trace;
    return ((const struct row *)row)->freed_ns;
}

static struct value weight(const struct trace *trace, const void *row) {
    const struct trace_allocation *block = &((const struct row *)row)->block;
    return value_real(amount_of(block, pool_of(trace, row)->sample_bytes).blocks);
}

static struct value reachable(const struct trace *trace, const void *row) {
    (void)trace;
    enum trace_reach reach = ((const struct row *)row)->reach;
    return reach == REACH_REACHABLE || reach == REACH_LOST ? value_integer(reach == REACH_REACHABLE)
                                                           : value_null();
}

static const struct table_column columns[] = {
    {"thread", COLUMN_MEMBER(struct row, block.thread), .role = ROLE_THREAD},
    {"pool", VALUE_TEXT, .compute = pool},
    {"address", VALUE_INTEGER, .compute = address},
    {"size", COLUMN_MEMBER(struct row, block.size)},
    {"stack", COLUMN_MEMBER(struct row, block.stack), .is_optional = true},
    {"time_ns", COLUMN_MEMBER(struct row, block.time_ns), .role = ROLE_TIME},
    {"freed_ns", VALUE_INTEGER, .compute = freed_ns},
    {"freed_by", COLUMN_MEMBER(struct row, freed_by), .is_optional = true},
    {"weight", VALUE_REAL, .compute = weight},
    {"remainder", COLUMN_MEMBER(struct row, block.is_remainder)},
    {"reachable", VALUE_INTEGER, .compute = reachable},
};

const struct table allocations_table = {.name = "allocations",
                                        .purpose = "each block of memory, and when it was freed",
                                        .columns = columns,
                                        .column_count = COUNT_OF(columns),
                                        .scanner = &scanner};
