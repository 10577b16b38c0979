#include "reports/report.h"

enum {
    USUAL_ROWS = 30,
    NOTABLE_PART = 20, // time off the CPU gets a line from a twentieth of a zone's total
};

static const struct column columns[] = {
    {"name", "zone", .widest = NAME_WIDTH},
    {"count", "count", .style = STYLE_COUNT},
    {"total_ns", "total", .style = STYLE_DURATION},
    {"self_ns", "self", .style = STYLE_DURATION},
    {"self_share", "", .style = STYLE_SHARE, .spare = 4},
    {NULL, "", .style = STYLE_BAR, .spare = 3},
    {"stalled_ns", "stalled", .style = STYLE_DURATION, .hide_if_blank = true,
     .blank_if_zero = true},
    {.key = "running_ns"},
    {.key = "preempted_ns"},
    {.key = "blocked_ns"},
    {"mean_ns", "mean", .style = STYLE_DURATION, .spare = 2},
    {.key = "min_ns"},
    {"median_ns", "median", .style = STYLE_DURATION, .spare = 1},
    {.key = "p90_ns"},
    {"p99_ns", "p99", .style = STYLE_DURATION, .spare = 1},
    {"max_ns", "max", .style = STYLE_DURATION},
    {.key = "max_start_ns"},
    {.key = "max_thread"},
    {.key = "file"},
    {.key = "line"},
};

static void put_zone(struct report *report, const struct zone_stat *zone, int64_t all_ns) {
    struct duration_stats durations =
        distribution_stats_with_total(&zone->durations, zone->total_ns);
    const struct trace_site *site = trace_site(report->trace, zone->longest_site);
    struct value share = value_share(zone->self_ns, all_ns);
    struct time_split split = time_split_of(report, durations.total_ns, zone->off_cpu);
    PUT_ROW(report, value_text(zone->name), value_count(durations.count),
            value_integer(durations.total_ns), value_integer(zone->self_ns), share, share,
            value_integer(zone->stalled_ns), split.running, split.preempted, split.blocked,
            value_integer(durations.mean_ns), value_integer(durations.min_ns),
            value_integer(durations.median_ns), value_integer(durations.p90_ns),
            value_integer(durations.p99_ns), value_integer(durations.max_ns),
            value_integer(zone->longest_start_ns), value_integer(zone->longest_thread),
            value_unless_empty(site->file), value_unless_zero(site->line));
}

void put_zone_table(struct report *report, const struct zone_stats *stats, size_t usual_rows) {
    if (stats->count)
        document_heading(report->out, TONE_STRONG, "Zones", "%s of %s, %s inside them",
                         text_of_count(report, stats->count, "zone"),
                         text_of_count(report, stats->name_count, "name"),
                         format_duration(stats->self_ns).text);
    size_t shown = rows_to_show(report, stats->names.count, usual_rows);
    BEGIN_TABLE(report, "zones", columns);
    for (size_t i = 0; i < shown; i++)
        put_zone(report, &stats->names.items[i], stats->self_ns);
    document_end_table(report->out);
    put_rest(report, stats->name_count, shown);
}

// For people only: the other formats have these figures in each zone's row.
static void put_time_off_cpu(struct report *report, const struct zone_stats *stats) {
    static const struct column split_columns[] = {
        {NULL, "zone", .widest = NAME_WIDTH},
        {NULL, "total", .style = STYLE_DURATION},
        TIME_SPLIT_COLUMNS(0),
    };
    size_t shown =
        document_is_text(report->out) ? rows_to_show(report, stats->names.count, USUAL_ROWS) : 0;
    bool has_table = false;
    for (size_t i = 0; i < shown; i++) {
        const struct zone_stat *zone = &stats->names.items[i];
        int64_t total_ns = zone->total_ns;
        struct time_split split = time_split_of(report, total_ns, zone->off_cpu);
        if (split.running.type == VALUE_NULL ||
            split.running.integer >= total_ns - total_ns / NOTABLE_PART)
            continue;
        if (!has_table) {
            document_heading(report->out, TONE_STRONG, "Off the CPU",
                             "for more than 5%% of their total");
            BEGIN_TABLE(report, NULL, split_columns);
        }
        has_table = true;
        PUT_ROW(report, value_text(zone->name), value_integer(total_ns), split.running,
                split.preempted, split.blocked);
    }
    if (has_table)
        document_end_table(report->out);
}

void report_zones(struct report *report) {
    size_t usual_rows = all_unless_text(report, USUAL_ROWS);
    struct zone_choice choice = {report->order, .most = rows_to_show(report, SIZE_MAX, usual_rows)};
    struct zone_stats stats = zone_stats_compute(report->trace, &report->filter, choice);
    put_field(report, "count", value_count(stats.count));
    put_field(report, "self_ns", value_integer(stats.self_ns));
    if (!stats.count)
        put_nothing(report, "zones", "Mark scopes with WEFT_ZONE(\"name\") from <weft.h>.");
    put_zone_table(report, &stats, usual_rows);
    put_time_off_cpu(report, &stats);
    zone_stats_free(&stats);
    put_shortfalls(report);
}
