#include "analysis/waits/io_stats.h"
#include "reports/report.h"

enum { USUAL_TARGETS = 15 };

static int64_t rank_of(const struct io_stat *stat, enum zone_order order) {
    int64_t rank = order == ZONES_BY_COUNT   ? (int64_t)stat->calls
                   : order == ZONES_BY_BYTES ? stat->read_bytes
                   : order == ZONES_BY_MAX   ? stat->longest_ns
                   : order == ZONES_BY_MEAN  ? stat->total_ns / (int64_t)max_u64(stat->calls, 1)
                                             : stat->total_ns;
    add_capped(&rank, order == ZONES_BY_BYTES   ? stat->written_bytes
                      : order <= ZONES_BY_TOTAL ? stat->awaited_ns
                                                : 0);
    return rank;
}

static int compare_stats(const void *first, const void *second, void *context) {
    const struct io_stat *a = first, *b = second;
    enum zone_order order = *(const enum zone_order *)context;
    int result = COMPARE(rank_of(b, order), rank_of(a, order));
    return result ? result : strcmp(a->name, b->name);
}

void report_io(struct report *report) {
    static const struct column columns[] = {
        {"total_ns", "in calls", .style = STYLE_DURATION},
        {"awaited_ns", "awaited", STYLE_DURATION, true, .blank_if_zero = true},
        {"calls", "calls", .style = STYLE_COUNT},
        {"read_bytes", "read", STYLE_SIZE, true, .blank_if_zero = true},
        {"written_bytes", "written", STYLE_SIZE, true, .blank_if_zero = true},
        {"max_ns", "longest", .style = STYLE_DURATION, .spare = 2},
        {"kind", "kind", .spare = 1},
        {"name", "path or peer", .widest = NAME_WIDTH},
        {.key = "max_start_ns"},
        {.key = "max_thread"},
    };
    struct io_stats stats = io_stats_compute(report->trace, &report->filter);
    ARRAY_SORT_WITH(&stats, compare_stats, &report->order);
    if (stats.count)
        document_heading(report->out, TONE_STRONG, "Files, sockets and pipes",
                         "--sort count or bytes ranks them by those");
    else
        put_nothing(report, "reads or writes",
                    trace_is_of_windows(report->trace) ? "Only Linux records them."
                    : trace_info(report->trace, "waits", 0) &&
                            !trace_info(report->trace, "attached", 0)
                        ? "Only those through libc are seen, and Go and static programs make none."
                        : "Start the program under `weft record --waits`.");
    size_t shown = rows_to_show(report, stats.count, all_unless_text(report, USUAL_TARGETS));
    BEGIN_TABLE(report, "targets", columns);
    for (const struct io_stat *stat = stats.items; shown && stat < stats.items + shown; stat++)
        PUT_ROW(report, value_integer(stat->total_ns), value_integer(stat->awaited_ns),
                value_count(stat->calls), value_integer(stat->read_bytes),
                value_integer(stat->written_bytes), value_integer(stat->longest_ns),
                value_text(io_kind_name(stat->kind)), value_text(stat->name),
                value_integer(stat->longest_start_ns), value_unless_zero(stat->longest_thread));
    document_end_table(report->out);
    put_rest(report, stats.count, shown);
    ARRAY_FREE(&stats);
    put_shortfalls(report);
}
