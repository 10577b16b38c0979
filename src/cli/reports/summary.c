// The first look at a trace: a little of each report, and whatever went wrong.
#include "analysis/counter_stats.h"
#include "base/numbers.h"
#include "cli/reports/report.h"
#include "trace/heap.h"

enum { USUAL_ROWS = 8, USUAL_SERIES = 4, USUAL_NOTES = 10, COMMAND_WIDTH = 120 };

static void put_recording(struct report *report) {
    struct trace *trace = report->trace;
    const char *command = trace_info(trace, "command", 0),
               *started = trace_info(trace, "started", 0);
    put_field(report, "command", value_text(command));
    put_field(report, "started", value_text(started));
    put_field(report, "dur_ns", value_integer(trace_end_ns(trace)));
    put_field(report, "file_bytes", value_count(trace_file_size(trace)));
    put_field(report, "finished", value_boolean(trace_is_finished(trace)));
    document_heading(report->out, TONE_STRONG,
                     text_cut_to(report, command ? command : report->path, COMMAND_WIDTH), NULL);
    document_line(report->out, TONE_PLAIN, "%s recorded%s%s, in a file of %s%s",
                  format_duration(trace_end_ns(trace)).text, started ? " at " : "",
                  started ? text_cut_to(report, started, 40) : "",
                  format_size(trace_file_size(trace)).text,
                  trace_is_finished(trace) ? "" : " that is incomplete");
}

static bool put_zones(struct report *report) {
    struct zone_stats stats = zone_stats_compute(report->trace, &report->filter, ZONES_BY_SELF);
    put_field(report, "zone_count", value_count(stats.count));
    put_zone_table(report, &stats, USUAL_ROWS);
    zone_stats_free(&stats);
    return stats.count;
}

static bool put_frames(struct report *report) {
    struct frames *frames = frames_load(report->trace);
    struct frame_stats stats = frame_stats_compute(report->trace, frames, &report->filter);
    put_frame_table(report, &stats, USUAL_SERIES);
    frame_stats_free(&stats);
    frames_free(frames);
    return stats.count;
}

static bool put_cpu(struct report *report) {
    struct cpu_profile profile = cpu_profile_compute(report->trace, &report->filter);
    bool has_cpu = profile.threads.count;
    put_field(report, "samples", value_count(profile.samples));
    put_field(report, "cpu_ns", value_integer(profile.calls.total.weight));
    if (has_cpu)
        put_cpu_heading(report, &profile);
    put_function_table(report, &profile, USUAL_ROWS);
    cpu_profile_free(&profile);
    return has_cpu;
}

static void put_counters(struct report *report) {
    static const struct column columns[] = {
        {"name", "counter", .widest = NAME_WIDTH}, {"count", "values", .style = STYLE_COUNT},
        {"min", "min", .style = STYLE_ROUNDED},    {"max", "max", .style = STYLE_ROUNDED},
        {"last", "last", .style = STYLE_ROUNDED},
    };
    struct counter_stats stats = counter_stats_compute(report->trace, &report->filter);
    size_t shown = rows_to_show(report, stats.count, USUAL_SERIES);
    if (stats.count)
        document_heading(report->out, TONE_STRONG, "Counters", NULL);
    BEGIN_TABLE(report, "counters", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct counter_stat *stat = &stats.items[i];
        PUT_ROW(report, value_text(stat->name), value_count(stat->count), value_real(stat->min),
                value_real(stat->max), value_real(stat->last));
    }
    document_end_table(report->out);
    put_rest(report, stats.count, shown);
    ARRAY_FREE(&stats);
}

static void put_notes(struct report *report) {
    size_t room = max_u64(report->top, all_unless_text(report, USUAL_NOTES)), count = 0;
    document_begin_list(report->out, "notes");
    for (const char *note; (note = trace_info(report->trace, "note", count)); count++) {
        if (!count)
            document_heading(report->out, TONE_WARNING, "Notes", NULL);
        if (count >= room)
            continue;
        document_line(report->out, TONE_PLAIN, "%s", text_cut_to(report, note, 4 * NAME_WIDTH));
        put_field(report, NULL, value_text(note));
    }
    document_end(report->out);
    put_rest(report, count, room);
}

static bool has_allocations(struct report *report) {
    return trace_allocation_count(report->trace) > 0;
}

static bool has_gpu_zones(struct report *report) {
    return trace_row_count(report->trace, TRACE_GPU_ZONES) > 0;
}

static bool has_fibers(struct report *report) {
    return trace_row_count(report->trace, TRACE_FIBER_RUNS) > 0;
}

static bool has_spans(struct report *report) {
    return trace_row_count(report->trace, TRACE_SPANS) > 0;
}

static bool has_lock_waits(struct report *report) {
    return trace_row_count(report->trace, TRACE_LOCK_WAITS) > 0;
}

static bool has_flows(struct report *report) {
    return trace_row_count(report->trace, TRACE_FLOW_STEPS) > 0;
}

// The summary's parts that have a report of their own.
static const struct {
    const char *report;
    bool (*put)(struct report *report); // false if there was nothing; NULL for the calls
} parts[] = {{"zones", put_zones},       {"frames", put_frames},     {"cpu", put_cpu},
             {"heap", put_heap_summary}, {"leaks", has_allocations}, {"calls", NULL},
             {"gpu", has_gpu_zones},     {"fibers", has_fibers},     {"spans", has_spans},
             {"flows", has_flows},       {"locks", has_lock_waits}};

void report_summary(struct report *report) {
    put_recording(report);
    struct call_stats calls;
    put_endings(report, &calls);
    bool is_shown[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        is_shown[i] = parts[i].put ? parts[i].put(report) : put_calls_summary(report, &calls);
    call_stats_free(&calls);
    put_counters(report);
    put_shortfalls(report);
    put_notes(report);

    document_heading(report->out, TONE_STRONG, "More", NULL);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (is_shown[i])
            document_line(report->out, TONE_PLAIN, "weft report %s %s", parts[i].report,
                          text_of_path(report));
    if (trace_has_waits(report->trace))
        document_line(report->out, TONE_PLAIN, "weft report waits %s", text_of_path(report));
    document_line(report->out, TONE_PLAIN, "weft view %s", text_of_path(report));
    document_line(report->out, TONE_PLAIN, "weft query %s 'SELECT * FROM threads'",
                  text_of_path(report));
}
