// The reports on work that moves between threads: fibers, spans and flows.
#include "analysis/async/fibers.h"
#include "analysis/async/flows.h"
#include "analysis/async/spans.h"
#include "reports/report.h"

enum { USUAL_ROWS = 30 };

// clang-format off
#define DURATION_COLUMNS                                                                           \
    {"count", "count", .style = STYLE_COUNT},                                                      \
    {"total_ns", "total", .style = STYLE_DURATION},                                                \
    {"mean_ns", "mean", .style = STYLE_DURATION, .spare = 2},                                      \
    {"median_ns", "median", .style = STYLE_DURATION, .spare = 1},                                  \
    {.key = "p90_ns"},                                                                             \
    {"p99_ns", "p99", .style = STYLE_DURATION, .spare = 1},                                        \
    {"max_ns", "max", .style = STYLE_DURATION}
// clang-format on
// Where none has ended, there is no typical time.
#define TIME_VALUE(of, member) ((of).count ? value_integer((of).member) : value_null())
#define DURATION_VALUES(of)                                                                        \
    value_count((of).count), value_integer((of).total_ns), TIME_VALUE(of, mean_ns),                \
        TIME_VALUE(of, median_ns), TIME_VALUE(of, p90_ns), TIME_VALUE(of, p99_ns),                 \
        TIME_VALUE(of, max_ns)

static size_t begin_report(struct report *report, size_t count, const char *title, const char *what,
                           const char *advice) {
    if (count)
        document_heading(report->out, TONE_STRONG, title, "%s",
                         text_of_count(report, count, "name"));
    else
        put_nothing(report, what, advice);
    return rows_to_show(report, count, all_unless_text(report, USUAL_ROWS));
}

void report_fibers(struct report *report) {
    static const struct column columns[] = {
        {"name", "fiber", .widest = NAME_WIDTH},
        {"count", "count", .style = STYLE_COUNT},
        {"runs", "runs", .style = STYLE_COUNT},
        {"moves", "moves", .style = STYLE_COUNT, .spare = 2},
        {"running_ns", "ran", .style = STYLE_DURATION},
        {"max_run_ns", "at most", .style = STYLE_DURATION, .spare = 1},
        {"suspended_ns", "suspended", .style = STYLE_DURATION},
        {"max_suspension_ns", "at most", .style = STYLE_DURATION, .spare = 1},
    };
    struct fiber_stats stats = fiber_stats_compute(report->trace, &report->filter);
    size_t shown = begin_report(report, stats.count, "Fibers", "fibers",
                                "Mark them with WEFT_FIBER_ENTER and WEFT_FIBER_LEAVE.");
    BEGIN_TABLE(report, "fibers", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct fiber_stat *stat = &stats.items[i];
        PUT_ROW(report, value_text(stat->name), value_count(stat->fibers), value_count(stat->runs),
                value_count(stat->moves), value_integer(stat->running_ns),
                value_integer(stat->longest_run_ns), value_integer(stat->suspended_ns),
                value_integer(stat->longest_suspension_ns));
    }
    document_end_table(report->out);
    put_rest(report, stats.count, shown);
    ARRAY_FREE(&stats);
    put_shortfalls(report);
}

void report_spans(struct report *report) {
    static const struct column columns[] = {
        {"name", "span", .widest = NAME_WIDTH},
        DURATION_COLUMNS,
        {"max_start_ns", "at", .style = STYLE_DURATION, .spare = 3},
        {.key = "max_id"},
        {"moved", "changed thread", .style = STYLE_COUNT, .hide_if_blank = true, .spare = 3},
        {"unended", "never ended", .style = STYLE_COUNT, .hide_if_blank = true},
    };
    struct span_stats stats = span_stats_compute(report->trace, &report->filter);
    size_t shown = begin_report(report, stats.count, "Spans", "spans",
                                "Mark them with WEFT_SPAN_BEGIN and WEFT_SPAN_END.");
    BEGIN_TABLE(report, "spans", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct span_stat *stat = &stats.items[i];
        struct duration_stats durations =
            distribution_stats_with_total(&stat->durations, stat->total_ns);
        PUT_ROW(report, value_text(stat->name), DURATION_VALUES(durations),
                value_integer(stat->longest_start_ns), value_integer((int64_t)stat->longest_id),
                value_count(stat->moved), value_count(stat->unended));
    }
    document_end_table(report->out);
    put_rest(report, stats.count, shown);
    span_stats_free(&stats);
    put_shortfalls(report);
}

static void put_flow_table(struct report *report, const struct flow_stat_list *list, size_t shown,
                           bool are_hops) {
    const struct column columns[] = {
        {"name", "flow", .widest = NAME_WIDTH},
        {are_hops ? "from" : NULL, "from", .widest = NAME_WIDTH, .hide_if_blank = true},
        {are_hops ? "to" : NULL, "to", .widest = NAME_WIDTH, .hide_if_blank = true},
        DURATION_COLUMNS,
        {"max_start_ns", "at", .style = STYLE_DURATION, .spare = 3},
        {.key = "max_flow"},
        {"crossings", "changed process", .style = STYLE_COUNT, .hide_if_blank = true, .spare = 3},
        {are_hops ? NULL : "incomplete", "incomplete", .style = STYLE_COUNT, .hide_if_blank = true},
    };
    BEGIN_TABLE(report, are_hops ? "hops" : "flows", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct flow_stat *stat = &list->items[i];
        struct duration_stats durations = distribution_stats(&stat->durations);
        PUT_ROW(report, value_text(stat->name), value_text(stat->from), value_text(stat->to),
                DURATION_VALUES(durations), value_integer(stat->longest_start_ns),
                value_unless_zero(stat->longest_flow), value_count(stat->crossings),
                value_count(stat->incomplete));
    }
    document_end_table(report->out);
    put_rest(report, list->count, shown);
}

void report_flows(struct report *report) {
    struct flow_stats stats = flow_stats_compute(report->trace, &report->filter);
    put_flow_table(report, &stats.names,
                   begin_report(report, stats.names.count, "Flows", "flows",
                                "Mark them with WEFT_FLOW_BEGIN and WEFT_FLOW_END."),
                   false);
    if (stats.hops.count)
        document_heading(report->out, TONE_STRONG, "Hops",
                         "from the zone of one step to that of the next");
    put_flow_table(report, &stats.hops,
                   rows_to_show(report, stats.hops.count, all_unless_text(report, USUAL_ROWS)),
                   true);
    flow_stats_free(&stats);
    put_shortfalls(report);
}
