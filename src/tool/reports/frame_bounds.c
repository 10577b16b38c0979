// How evenly frames come, and whether the CPU, the GPU or the display holds them up.
#include "analysis/frames/pacing.h"
#include "base/numbers.h"
#include "reports/report.h"

static const char *const bound_texts[BOUNDS] = {
    NULL, "the CPU", "the GPU", "the display", "the GPU or the display", "a sleep or another wait"};

void put_software_warning(struct report *report) {
    document_line(
        report->out, TONE_WARNING,
        "The renderer is software: its GPU time is CPU time, on threads of the driver's.");
}

static struct value value_if_any(struct duration_stats stats, int64_t ns) {
    return stats.count ? value_integer(ns) : value_null();
}

static void put_series(struct report *report, const struct frame_stat *stat,
                       const struct series_bound *sum) {
    struct pacing pacing = pacing_measure(stat);
    uint64_t count = stat->durations.count;
    PUT_ROW(report, value_text(stat->series->name), value_integer(stat->series->process),
            value_integer(trace_process(report->trace, stat->series->process)->pid),
            value_real((double)NS_PER_S / (double)max_i64(1, pacing.low_ns)),
            value_count(pacing.stutters), value_integer(pacing.change_ns),
            value_text(bound_name(sum->most)),
            value_text(sum->most ? text_of(report, "%s, in %.0f%%", bound_texts[sum->most],
                                           100 * (double)sum->counts[sum->most] / (double)count)
                                 : NULL),
            value_count(sum->counts[BOUND_BY_CPU]), value_count(sum->counts[BOUND_BY_GPU]),
            value_count(sum->counts[BOUND_BY_DISPLAY]),
            value_if_any(sum->busy, sum->busy.median_ns),
            value_if_any(sum->latency, sum->latency.median_ns),
            value_if_any(sum->latency, sum->latency.p99_ns));
}

void put_pacing(struct report *report, const struct frame_stats *stats, size_t count,
                const struct frame_bounds *bounds) {
    const struct column columns[] = {
        {"name", "frame", .widest = NAME_WIDTH},
        {.key = "process"},
        {"pid", trace_last_id(report->trace, TRACE_PROCESSES) > 1 ? "pid" : NULL, .spare = 3},
        {"low_per_second", "1% low", .style = STYLE_ROUNDED},
        {"stutters", "stutters", .style = STYLE_COUNT},
        {"change_ns", "mean change", STYLE_DURATION, .spare = 2},
        {.key = "bound"},
        {NULL, "bound by", STYLE_PLAIN, .hide_if_blank = true},
        {.key = "cpu_bound"},
        {.key = "gpu_bound"},
        {.key = "display_bound"},
        {"gpu_ns", "GPU", STYLE_DURATION, .hide_if_blank = true},
        {"latency_ns", "latency", STYLE_DURATION, .hide_if_blank = true},
        {"p99_latency_ns", "its p99", STYLE_DURATION, .hide_if_blank = true, .spare = 1},
    };
    bool is_software = false, is_unsure = false;
    if (count)
        document_heading(report->out, TONE_STRONG, "Pacing", NULL);
    BEGIN_TABLE(report, "pacing", columns);
    for (size_t i = 0; i < count; i++) {
        struct series_bound sum = frame_bounds_sum_up(bounds, &stats->series.items[i]);
        put_series(report, &stats->series.items[i], &sum);
        is_software |= frame_bounds_are_of_software(bounds, stats->series.items[i].series->process);
        is_unsure |= sum.most == BOUND_BY_GPU_OR_DISPLAY;
    }
    document_end_table(report->out);
    put_field(report, "is_software", value_boolean(is_software));
    if (is_unsure)
        document_line(report->out, TONE_FAINT,
                      "Record with --gpu to tell the GPU from the display.");
    if (is_software)
        put_software_warning(report);
}

void put_frame_bound(struct report *report, const struct frame_bounds *bounds,
                     const struct frame *frame) {
    struct frame_bound found = frame_bounds_judge(bounds, frame);
    put_field(report, "bound", value_text(bound_name(found.bound)));
    put_field(report, "gpu_ns", found.is_timed ? value_integer(found.busy_ns) : value_null());
    put_field(report, "latency_ns", value_unless_zero(found.latency_ns));
    if (!found.bound)
        return;
    const char *facts =
        found.is_timed
            ? text_of(report, "GPU busy for %s; waited %s for it, and %s while it was idle",
                      format_duration(found.busy_ns).text, format_duration(found.gpu_wait_ns).text,
                      format_duration(found.display_wait_ns).text)
            : text_of(report, "waited %s for results, and %s to present",
                      format_duration(found.gpu_wait_ns).text,
                      format_duration(found.display_wait_ns).text);
    document_line(report->out, TONE_PLAIN, "bound by %s: %s", bound_texts[found.bound], facts);
    if (found.latency_ns)
        document_line(report->out, TONE_PLAIN, "%s from submit to completion",
                      format_duration(found.latency_ns).text);
}
