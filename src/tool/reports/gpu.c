#include "analysis/calls/call_stats.h"
#include "reports/report.h"

enum { USUAL_ROWS = 20 };

struct part {
    const char *key, *title;
    unsigned kinds; // a bit for each
};

static bool belongs(const struct call_stat *row, const struct part *part) {
    return row->kind < TRACE_GPU_KINDS && part->kinds >> row->kind & 1;
}

static void put_part(struct report *report, const struct call_stats *stats,
                     const struct part *part) {
    static const struct column columns[] = {
        {"total_ns", "total", .style = STYLE_DURATION},
        {"count", "count", .style = STYLE_COUNT},
        {"mean_ns", "mean", STYLE_DURATION, .spare = 2},
        {"median_ns", "median", .style = STYLE_DURATION},
        {"p99_ns", "p99", STYLE_DURATION, .spare = 3},
        {"max_ns", "max", .style = STYLE_DURATION},
        {"max_start_ns", "at", STYLE_DURATION, .spare = 1},
        {"context", "context", .style = STYLE_DETAIL},
        {"queue", "queue", STYLE_DETAIL, .hide_if_blank = true, .spare = 4},
        {"kind", NULL, .style = STYLE_PLAIN},
        {"name", "name", .widest = NAME_WIDTH},
    };
    size_t count = 0;
    ARRAY_EACH (row, &stats->rows)
        count += belongs(row, part);
    if (count)
        document_heading(report->out, TONE_STRONG, part->title, NULL);
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_ROWS)), left = shown;
    BEGIN_TABLE(report, part->key, columns);
    ARRAY_EACH (row, &stats->rows) {
        if (!left || !belongs(row, part))
            continue;
        left--;
        struct duration_stats times = distribution_stats_with_total(&row->durations, row->total_ns);
        PUT_ROW(report, value_integer(times.total_ns), value_count(times.count),
                value_integer(times.mean_ns), value_integer(times.median_ns),
                value_integer(times.p99_ns), value_integer(times.max_ns),
                value_integer(row->longest.time_ns), value_integer(row->context),
                value_unless_empty(trace_site(report->trace, row->device)->name),
                value_text(gpu_kind_name(row->kind)), value_text(row->name));
    }
    document_end_table(report->out);
    put_rest(report, count, shown);
}

void report_gpu(struct report *report) {
    static const struct part parts[] = {
        {"frames", "GPU time per frame", 1 << TRACE_GPU_FRAME},
        {"submits", "GPU time by submit", 1 << TRACE_GPU_SUBMIT},
        {"passes", "GPU time by render pass", 1 << TRACE_GPU_PASS},
        {"zones", "GPU time by debug group and zone", 1 << TRACE_GPU_GROUP | 1 << TRACE_GPU_MARKED},
        {"draws", "GPU time by draw call and dispatch",
         1 << TRACE_GPU_DRAW | 1 << TRACE_GPU_DISPATCH},
    };
    struct call_stats stats = gpu_stats_compute(report->trace, &report->filter);
    if (!stats.count)
        put_nothing(report, "GPU zones",
                    "Record with --gpu; if you did, the summary's notes say why.");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        put_part(report, &stats, &parts[i]);
    bool is_software = false;
    ARRAY_EACH (row, &stats.rows)
        is_software |= *trace_site(report->trace, row->device)->file != '\0';
    put_field(report, "is_software", value_boolean(is_software));
    if (is_software)
        put_software_warning(report);
    call_stats_free(&stats);
    put_shortfalls(report);
}
