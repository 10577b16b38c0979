#include "analysis/frames/frame_contents.h"
#include "base/command.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "reports/report.h"

enum {
    USUAL_SERIES = 10,
    USUAL_SLOWEST = 5,
    OWN_PARTS = 5,
    OTHER_PARTS = 2,
    FUNCTIONS = 3,
    SMALLEST_PART = 100, // text leaves out what is less than a hundredth of the frame
};

static void put_series(struct report *report, const struct frame_stat *stat) {
    const struct duration_stats *durations = &stat->durations;
    uint32_t process = stat->series->process;
    double rate = durations->total_ns > 0
                      ? (double)durations->count * NS_PER_S / (double)durations->total_ns
                      : 0;
    struct time_split split = time_split_of(report, durations->total_ns, stat->off_cpu);
    PUT_ROW(report, value_text(stat->series->name), value_integer(process),
            value_integer(trace_process(report->trace, process)->pid),
            value_count(durations->count), value_real(rate), value_integer(durations->total_ns),
            value_integer(durations->mean_ns), value_integer(durations->min_ns),
            value_integer(durations->median_ns), value_integer(durations->p90_ns),
            value_integer(durations->p99_ns), value_integer(durations->max_ns), split.running,
            split.preempted, split.blocked);
}

void put_frame_table(struct report *report, const struct frame_stats *stats, size_t usual_rows) {
    bool has_processes = trace_last_id(report->trace, TRACE_PROCESSES) > 1;
    const struct column columns[] = {
        {"name", "frame", .widest = NAME_WIDTH},
        {.key = "process"},
        {"pid", has_processes ? "pid" : NULL, .spare = 2},
        {"count", "count", .style = STYLE_COUNT},
        {"per_second", "per s", .style = STYLE_ROUNDED, .spare = 1},
        {.key = "total_ns"},
        {"mean_ns", "mean", .style = STYLE_DURATION, .spare = 3},
        {"min_ns", "min", .style = STYLE_DURATION, .spare = 4},
        {"median_ns", "median", .style = STYLE_DURATION},
        {"p90_ns", "p90", .style = STYLE_DURATION, .spare = 2},
        {"p99_ns", "p99", .style = STYLE_DURATION},
        {"max_ns", "max", .style = STYLE_DURATION},
        TIME_SPLIT_COLUMNS(4),
    };
    if (stats->count)
        document_heading(report->out, TONE_STRONG, "Frames", NULL);
    size_t shown = rows_to_show(report, stats->series.count, usual_rows);
    BEGIN_TABLE(report, "frames", columns);
    for (size_t i = 0; i < shown; i++)
        put_series(report, &stats->series.items[i]);
    document_end_table(report->out);
    put_rest(report, stats->series.count, shown);
}

static const char *where_it_ran(struct report *report, const struct frame_part *part) {
    if (part->is_on_frame_thread)
        return NULL;
    return text_of(report, "on %s",
                   part->thread ? text_of_thread(report, part->thread) : "other threads");
}

static void put_parts(struct report *report, const struct frame *frame,
                      const struct frame_contents *contents) {
    static const struct column columns[] = {
        {.key = "name"},
        {"self_ns", "", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 1},
        {NULL, "", .widest = NAME_WIDTH},
        {.key = "count"},
        {NULL, "", .style = STYLE_DETAIL, .hide_if_blank = true, .spare = 2},
        {.key = "thread"},
        {NULL, "", .style = STYLE_DETAIL, .hide_if_blank = true},
    };
    size_t room[] = {all_unless_text(report, OTHER_PARTS), all_unless_text(report, OWN_PARTS)};
    int64_t least_ns = document_is_text(report->out) ? frame->dur_ns / SMALLEST_PART : 0;
    BEGIN_TABLE(report, "zones", columns);
    ARRAY_EACH (part, &contents->parts) {
        if (!room[part->is_on_frame_thread] || part->self_ns < least_ns)
            continue;
        room[part->is_on_frame_thread]--;
        struct value share = value_share(part->self_ns, frame->dur_ns);
        const char *times = text_of(report, "×%s", format_count(part->count).text);
        PUT_ROW(report, value_text(part->name), value_integer(part->self_ns), share, share,
                value_text(part->name ? part->name : "(outside any zone)"),
                value_count(part->count), value_text(part->count > 1 ? times : NULL),
                value_unless_zero(part->thread), value_text(where_it_ran(report, part)));
    }
    document_end_table(report->out);
}

static void put_functions(struct report *report, const struct trace_filter *within) {
    static const struct column columns[] = {
        {.key = "function"}, {.key = "samples"}, {.key = "self_ns"}};
    struct cpu_profile profile = cpu_profile_compute(report->trace, within);
    const struct function **ranked = call_tree_rank(&profile.calls, false);
    size_t count = 0;
    while (count < min_u64(FUNCTIONS, profile.calls.functions.count) && ranked[count]->self.weight)
        count++;
    const char *line = "sampled in";
    for (size_t i = 0; i < count; i++)
        line = text_of(report, "%s%s %s (%s)", line, i ? "," : "",
                       text_cut_to(report, ranked[i]->name, 60),
                       text_of_sampled(report, ranked[i]->self.weight));
    if (count)
        document_line(report->out, TONE_FAINT, "%s", line);
    BEGIN_SAMPLED_TABLE(report, "functions", columns);
    for (size_t i = 0; i < count; i++)
        PUT_ROW(report, value_text(ranked[i]->name), value_count(ranked[i]->self.count),
                value_integer(ranked[i]->self.weight));
    document_end_table(report->out);
    free(ranked);
    cpu_profile_free(&profile);
}

static void put_waits(struct report *report, const struct frame *frame, struct wait_index *waits) {
    struct trace_filter own = {frame->start_ns, frame->start_ns + frame->dur_ns, frame->thread,
                               NULL};
    struct off_cpu off = wait_index_between(waits, frame->thread, own.from_ns, own.to_ns);
    struct time_split split = time_split_of(report, frame->dur_ns, off);
    put_field(report, "running_ns", split.running);
    put_field(report, "preempted_ns", split.preempted);
    put_field(report, "blocked_ns", split.blocked);
    if (off.preempted_ns || off.blocked_ns)
        document_line(report->out, TONE_PLAIN, "%s running, %s preempted, %s blocked",
                      format_duration(split.running.integer).text,
                      format_duration(off.preempted_ns).text, format_duration(off.blocked_ns).text);
    if (off.blocked_ns > frame->dur_ns / SMALLEST_PART)
        put_longest_block(report, &own);
}

static void put_slow_frame(struct report *report, const struct stretch *slow,
                           const struct stretch *median, struct wait_index *waits,
                           const struct frame_bounds *bounds) {
    const struct frame *frame = &slow->span;
    int64_t median_ns = median->span.dur_ns;
    struct trace_filter within = frame_filter(report->trace, frame, &report->filter);
    struct frame_contents contents = frame_contents_compute(report->trace, frame, &within);
    document_begin_object(report->out, NULL);
    put_field(report, "name", value_text(frame->name));
    put_field(report, "process", value_integer(frame->process));
    put_field(report, "number", value_count(frame->number));
    put_field(report, "start_ns", value_integer(frame->start_ns));
    put_field(report, "dur_ns", value_integer(frame->dur_ns));
    put_field(report, "stalled_ns", value_integer(contents.stalled_ns));
    document_heading(
        report->out, TONE_STRONG,
        text_of(report, "Frame %s of %s: %s", format_count(frame->number).text,
                text_cut_to(report, frame->name, NAME_WIDTH), format_duration(frame->dur_ns).text),
        "%.1f times the median, at %s", (double)frame->dur_ns / (double)max_i64(1, median_ns),
        format_duration(frame->start_ns).text);
    if (contents.stalled_ns)
        document_line(report->out, TONE_WARNING, "stalled for %s by the recorder",
                      format_duration(contents.stalled_ns).text);
    put_frame_bound(report, bounds, frame);
    put_waits(report, frame, waits);
    put_parts(report, frame, &contents);
    put_functions(report, &within);
    put_work(report, frame, &median->span);
    put_explanation(report, slow, median);
    document_end(report->out);
    ARRAY_FREE(&contents.parts);
    free((void *)within.threads);
}

static void put_slowest_of(struct report *report, const struct frame_stat *stat, size_t count,
                           struct wait_index *waits, const struct frame_bounds *bounds) {
    struct frame *slowest = frames_slowest(stat, &count);
    struct stretch *stretches = memory_zeroed(count + 1, sizeof *stretches);
    for (size_t i = 0; i <= count; i++)
        stretches[i] =
            (struct stretch){i < count ? slowest[i] : frames_median(stat), .is_frame = true};
    stretches_measure(report->trace, &report->filter, stretches, count + 1);
    for (size_t i = 0; i < count; i++)
        put_slow_frame(report, &stretches[i], &stretches[count], waits, bounds);
    stretches_free(stretches, count + 1);
    free(stretches);
    free(slowest);
}

// Several series share the usual number, so that the report stays short.
static void put_slowest(struct report *report, const struct frame_stats *stats) {
    size_t series_count = rows_to_show(report, stats->series.count, USUAL_SERIES);
    struct wait_index waits = wait_index_load(report->trace, &TRACE_EVERYTHING);
    struct frame_bounds bounds = frame_bounds_load(report->trace);
    put_pacing(report, stats, series_count, &bounds);
    document_begin_list(report->out, "slowest");
    for (size_t i = 0; i < series_count; i++) {
        size_t count =
            rows_to_show(report, SIZE_MAX, max_u64(1, 2 * USUAL_SLOWEST / (series_count + 1)));
        put_slowest_of(report, &stats->series.items[i], count, &waits, &bounds);
    }
    frame_bounds_free(&bounds);
    wait_index_free(&waits);
    document_end(report->out);
}

void report_frames(struct report *report) {
    struct frames *frames = frames_load(report->trace);
    struct frame_stats stats = frame_stats_compute(report->trace, frames, &report->filter);
    if (!stats.count)
        put_nothing(report, "frames",
                    "A frame lasts from one WEFT_FRAME(\"name\") to the next of that name.");
    put_frame_table(report, &stats, all_unless_text(report, USUAL_SERIES));
    put_slowest(report, &stats);
    if (stats.count && trace_has_waits(report->trace)) {
        char *name =
            command_of_arguments((char *[]){(char *)stats.series.items->series->name, NULL});
        document_heading(report->out, TONE_STRONG, "More", NULL);
        document_line(report->out, TONE_PLAIN, "weft why %s --frame %s", text_of_path(report),
                      text_cut_to(report, name, NAME_WIDTH));
        free(name);
    }
    frame_stats_free(&stats);
    frames_free(frames);
    put_shortfalls(report);
}
