#include "analysis/calls/call_stats.h"
#include "analysis/calls/gl_frames.h"
#include "analysis/calls/gl_work.h"
#include "analysis/selection.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "reports/report.h"

enum { USUAL_FUNCTIONS = 25, SUMMARY_FUNCTIONS = 5 };

static void put_functions(struct report *report, const struct call_stats *stats, size_t usual) {
    static const struct column columns[] = {
        {"total_ns", "total", .style = STYLE_DURATION},
        {"self_ns", "self", STYLE_DURATION, .spare = 1},
        {NULL, "", STYLE_BAR, .spare = 4},
        {"count", "calls", .style = STYLE_COUNT},
        {"mean_ns", "mean", .style = STYLE_DURATION},
        {"median_ns", "median", STYLE_DURATION, .spare = 3},
        {"p99_ns", "p99", STYLE_DURATION, .spare = 2},
        {"max_ns", "max", .style = STYLE_DURATION},
        {"unfinished", "no return", STYLE_COUNT, .hide_if_blank = true, .blank_if_zero = true},
        {"name", "function", .widest = NAME_WIDTH},
    };
    if (stats->count)
        document_heading(report->out, TONE_STRONG, "Calls", "%s of %s, %s in all",
                         text_of_count(report, stats->count, "call"),
                         text_of_count(report, stats->rows.count, "function"),
                         format_duration(stats->self_ns).text);
    size_t shown = rows_to_show(report, stats->rows.count, usual);
    BEGIN_TABLE(report, "calls", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct call_stat *row = &stats->rows.items[i];
        struct duration_stats times = distribution_stats_with_total(&row->durations, row->total_ns);
        PUT_ROW(report, value_integer(times.total_ns), value_integer(row->self_ns),
                value_share(row->self_ns, stats->self_ns), value_count(times.count),
                value_integer(times.mean_ns), value_integer(times.median_ns),
                value_integer(times.p99_ns), value_integer(times.max_ns),
                value_count(row->unfinished), value_text(row->name));
    }
    document_end_table(report->out);
    put_rest(report, stats->rows.count, shown);
}

static void put_stalling_calls(struct report *report, const struct call_stats *stats) {
    static const struct column columns[] = {
        {"total_ns", "total", .style = STYLE_DURATION},
        {"count", "calls", .style = STYLE_COUNT},
        {"max_ns", "max", .style = STYLE_DURATION},
        {"max_start_ns", "at", STYLE_DURATION, .spare = 1},
        {"reason", "why", .style = STYLE_DETAIL},
        {"name", "function", .widest = NAME_WIDTH},
    };
    bool has_any = false;
    ARRAY_EACH (row, &stats->rows)
        has_any |= gl_function_named(row->name).stall != NULL;
    if (has_any)
        document_heading(report->out, TONE_WARNING, "Calls that stall",
                         "they wait for the GPU, the display or the shader compiler");
    BEGIN_TABLE(report, "stalling", columns);
    ARRAY_EACH (row, &stats->rows) {
        const char *reason = gl_function_named(row->name).stall;
        if (reason)
            PUT_ROW(report, value_integer(row->total_ns), value_count(row->durations.count),
                    value_integer(row->durations.max_ns), value_integer(row->longest.time_ns),
                    value_text(reason), value_text(row->name));
    }
    document_end_table(report->out);
}

static void put_first_frames(struct report *report, const struct gl_frames *frames) {
    document_begin_list(report->out, "first_frames");
    ARRAY_EACH (frame, frames) {
        if (frame->number)
            continue;
        uint32_t pid = trace_process(report->trace, frame->process)->pid;
        document_heading(
            report->out, TONE_STRONG, "First frame", "%s after process %u started, with %s in %s%s",
            format_duration(frame->dur_ns).text, pid, format_duration(frame->call_ns).text,
            text_of_count(report, frame->calls,
                          frame->api == TRACE_GPU_VULKAN ? "Vulkan call" : "GL call"),
            frame->api == TRACE_GPU_VULKAN
                ? ""
                : text_of(report, " and %s uploaded", format_size(frame->uploaded_bytes).text));
        document_begin_object(report->out, NULL);
        put_field(report, "process", value_integer(frame->process));
        put_field(report, "dur_ns", value_integer(frame->dur_ns));
        put_field(report, "call_ns", value_integer(frame->call_ns));
        put_field(report, "calls", value_count(frame->calls));
        put_field(report, "uploaded_bytes", value_count(frame->uploaded_bytes));
        document_end(report->out);
    }
    document_end(report->out);
}

enum measure { DURATION, TIME_IN_GL, CALLS, DRAWS, UPLOADED, MEASURES };

static void put_frame_measures(struct report *report, const char *label, const int64_t *values) {
    PUT_ROW(report, value_text(label), value_integer(values[DURATION]),
            value_integer(values[TIME_IN_GL]), value_integer(values[CALLS]),
            value_integer(values[DRAWS]), value_integer(values[UPLOADED]));
}

// `samples` has `count` values of each measure, in rows of `stride`.
static void put_spread(struct report *report, int64_t *samples, size_t stride, size_t count) {
    int64_t means[MEASURES], medians[MEASURES], maxima[MEASURES];
    for (size_t i = 0; i < MEASURES; i++) {
        struct duration_stats stats = duration_stats_of(samples + i * stride, count);
        means[i] = stats.mean_ns;
        medians[i] = stats.median_ns;
        maxima[i] = stats.max_ns;
    }
    put_frame_measures(report, "mean", means);
    put_frame_measures(report, "median", medians);
    put_frame_measures(report, "max", maxima);
}

static void put_per_frame(struct report *report, const struct gl_frames *frames) {
    static const struct column columns[] = {
        {"statistic", "", .style = STYLE_DETAIL},
        {"dur_ns", "frame", .style = STYLE_DURATION},
        {"call_ns", "in calls", .style = STYLE_DURATION},
        {"calls", "calls", .style = STYLE_COUNT},
        {"draws", "draw calls", .style = STYLE_COUNT},
        {"uploaded_bytes", "uploaded", STYLE_SIZE, .hide_if_blank = true, .blank_if_zero = true},
    };
    int64_t *samples = memory_zeroed(MEASURES * frames->count, sizeof *samples);
    size_t count = 0;
    ARRAY_EACH (frame, frames) {
        const int64_t values[MEASURES] = {frame->dur_ns, frame->call_ns, (int64_t)frame->calls,
                                          (int64_t)frame->draws,
                                          (int64_t)min_u64(frame->uploaded_bytes, INT64_MAX)};
        for (size_t i = 0; frame->number && i < MEASURES; i++)
            samples[i * frames->count + count] = values[i];
        count += frame->number != 0;
    }
    if (count)
        document_heading(report->out, TONE_STRONG, "Per frame", "of %s",
                         text_of_count(report, count, "frame"));
    BEGIN_TABLE(report, "per_frame", columns);
    if (count)
        put_spread(report, samples, frames->count, count);
    document_end_table(report->out);
    free(samples);
}

static void put_gl_frames(struct report *report) {
    struct gl_frames all = gl_frames_compute(report->trace), selected = {0};
    bool *processes = select_processes(report->trace, &report->filter);
    ARRAY_EACH (frame, &all)
        if (processes[frame->process] && frame->start_ns >= report->filter.from_ns &&
            frame->start_ns < report->filter.to_ns)
            ARRAY_PUSH(&selected, *frame);
    put_first_frames(report, &selected);
    put_per_frame(report, &selected);
    free(processes);
    ARRAY_FREE(&all);
    ARRAY_FREE(&selected);
}

bool put_calls_summary(struct report *report, const struct call_stats *stats) {
    if (!trace_row_count(report->trace, TRACE_CALLS))
        return false;
    put_functions(report, stats, SUMMARY_FUNCTIONS);
    return true;
}

void report_calls(struct report *report) {
    struct call_stats stats = call_stats_compute(report->trace, &report->filter);
    put_field(report, "count", value_count(stats.count));
    put_field(report, "self_ns", value_integer(stats.self_ns));
    if (!stats.count)
        put_nothing(report, "calls",
                    "Record with --probe or --calls 'PATTERN,...', --gl or --vulkan.");
    put_functions(report, &stats, all_unless_text(report, USUAL_FUNCTIONS));
    put_stalling_calls(report, &stats);
    put_gl_frames(report);
    call_stats_free(&stats);
    put_shortfalls(report);
}
