#include "analysis/waits/io_stats.h"

#include "analysis/sums.h"
#include "trace/range.h"

const char *io_kind_name(enum trace_wait_kind kind) {
    return kind == WAIT_FOR_FILE || kind == WAIT_FOR_RING    ? "file"
           : kind == WAIT_FOR_PIPE || kind == WAIT_FOR_EVENT ? "pipe"
           : kind == WAIT_FOR_SOCKET                         ? "socket"
                                                             : NULL;
}

static struct io_stat *stat_of(struct io_stats *stats, struct map *numbers, const char *name,
                               enum trace_wait_kind kind) {
    if (!map_get(numbers, (uintptr_t)name)) {
        ARRAY_PUSH(stats, (struct io_stat){.name = name, .kind = kind});
        map_put(numbers, (uintptr_t)name, stats->count);
    }
    return &stats->items[map_get(numbers, (uintptr_t)name) - 1];
}

// A file that was only opened is left out.
struct io_stats io_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct io_stats stats = {0};
    struct map numbers = {0};
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_IO_CALLS, filter);
    for (const struct trace_io_call *call; (call = trace_rows_next(rows));) {
        struct io_stat *stat =
            stat_of(&stats, &numbers, trace_site(trace, call->site)->name, call->kind);
        add_capped(&stat->total_ns, range_part_ns(filter, call->time_ns, call->dur_ns));
        add_capped(call->operation == IO_READ ? &stat->read_bytes : &stat->written_bytes,
                   (int64_t)min_u64(call->bytes, INT64_MAX));
        stat->calls++;
        if (call->dur_ns >= stat->longest_ns) {
            stat->longest_ns = call->dur_ns;
            stat->longest_start_ns = call->time_ns;
            stat->longest_thread = call->thread;
        }
    }
    trace_rows_close(rows);
    rows = trace_rows_open_touching(trace, TRACE_BLOCKING_CALLS, filter);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));) {
        const char *name = trace_site(trace, call->target)->name;
        if (!call->moves_bytes && call->target && io_kind_name(call->kind) &&
            (call->kind != WAIT_FOR_FILE || map_get(&numbers, (uintptr_t)name)))
            add_capped(&stat_of(&stats, &numbers, name, call->kind)->awaited_ns,
                       range_part_ns(filter, call->time_ns, call->dur_ns));
    }
    trace_rows_close(rows);
    map_free(&numbers);
    return stats;
}
