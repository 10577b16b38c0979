// The first look at a trace: a little of each report, and whatever went wrong.
#include "analysis/counter_stats.h"
#include "analysis/languages.h"
#include "analysis/waits/futex_locks.h"
#include "analysis/waits/hangs.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "reports/report.h"
#include "trace/heap.h"

enum { USUAL_ROWS = 8, USUAL_SERIES = 4, USUAL_NOTES = 10, COMMAND_WIDTH = 120 };

// For a finding.
enum { LEAST_SAMPLES = 20, LEAST_FRAMES = 10, SLOW_FRAME_FACTOR = 2, FINDING_WIDTH = 80 };

uint64_t size_of_imported_file(const struct trace *trace, const char *path) {
    struct file_facts facts;
    return trace_info(trace, "imported", 0) && !path_is_dash(path) && path_describe(path, &facts)
               ? facts.size
               : 0;
}

static uint64_t size_of_file(const struct report *report) {
    uint64_t imported = size_of_imported_file(report->trace, report->path);
    return imported ? imported : trace_file_size(report->trace);
}

static void put_recording(struct report *report) {
    struct trace *trace = report->trace;
    const char *command = trace_info(trace, "command", 0),
               *started = trace_info(trace, "started", 0);
    put_field(report, "command", value_text(command));
    put_field(report, "started", value_text(started));
    put_field(report, "dur_ns", value_integer(trace_end_ns(trace)));
    put_field(report, "file_bytes", value_count(size_of_file(report)));
    put_field(report, "finished", value_boolean(trace_is_finished(trace)));
    document_heading(report->out, TONE_STRONG,
                     text_cut_to(report, command ? command : report->path, COMMAND_WIDTH), NULL);
    document_line(report->out, TONE_PLAIN, "%s recorded%s%s, in a file of %s%s",
                  format_duration(trace_end_ns(trace)).text, started ? " at " : "",
                  started ? text_cut_to(report, started, 40) : "",
                  format_size(size_of_file(report)).text,
                  trace_is_finished(trace) ? "" : " that is incomplete");
}

static bool put_zones(struct report *report) {
    struct zone_stats stats = zone_stats_compute(
        report->trace, &report->filter,
        (struct zone_choice){.most = rows_to_show(report, SIZE_MAX, USUAL_ROWS)});
    put_field(report, "zone_count", value_count(stats.count));
    put_zone_table(report, &stats, USUAL_ROWS);
    if (stats.self_ns > 0 && stats.names.count)
        offer_finding(report, (struct finding){FOUND_ZONE, .command = "report zones"},
                      "`%s` itself takes %.0f%% of the time in zones.",
                      text_cut_to(report, stats.names.items->name, FINDING_WIDTH),
                      100 * value_share(stats.names.items->self_ns, stats.self_ns).real);
    zone_stats_free(&stats);
    return stats.count;
}

static void offer_slow_frame(struct report *report, const struct frame_stat *stat) {
    const struct duration_stats *all = &stat->durations;
    const char *name = stat->series->name;
    if (all->count >= LEAST_FRAMES && all->max_ns / SLOW_FRAME_FACTOR > all->median_ns)
        offer_finding(report,
                      (struct finding){FOUND_SLOW_FRAME, "why", .option = "--frame", .name = name},
                      "The slowest frame of `%s` took %s, against a median of %s.",
                      text_cut_to(report, name, FINDING_WIDTH), format_duration(all->max_ns).text,
                      format_duration(all->median_ns).text);
}

static bool put_frames(struct report *report) {
    struct frames *frames = frames_load(report->trace);
    struct frame_stats stats = frame_stats_compute(report->trace, frames, &report->filter);
    put_frame_table(report, &stats, USUAL_SERIES);
    if (stats.series.count)
        offer_slow_frame(report, stats.series.items);
    frame_stats_free(&stats);
    frames_free(frames);
    return stats.count;
}

static void offer_function(struct report *report, const struct call_tree *calls) {
    ARRAY_EACH (function, &calls->functions)
        if (strcmp(function->name, "[weft]") == 0 &&
            function->self.weight > calls->total.weight / 2)
            offer_finding(
                report,
                (struct finding){FOUND_OWN_COST,
                                 .command = trace_row_count(report->trace, TRACE_CALLS)
                                                ? "report calls"
                                                : "report cpu"},
                "Recording itself takes %.0f%% of %s: counts are right, but for true times record less.",
                100 * value_share(function->self.weight, calls->total.weight).real,
                text_of_sampled(report, calls->total.weight));
    const struct function *top = NULL;
    ARRAY_EACH (function, &calls->functions)
        if (*function->name != '[' && (!top || function->self.weight > top->self.weight))
            top = function;
    if (!top || top->self.weight <= 0)
        return;
    // Such a name says little without its callers.
    bool is_kernels = module_language(trace_module(report->trace, top->module)) == TRACE_KERNEL;
    if (is_kernels || (!top->line_weight && function_is_nameless(top->name))) {
        offer_finding(
            report, (struct finding){FOUND_FUNCTION, "report cpu", "--tree", .name = "bottom-up"},
            "%s `%s` takes %.0f%% of %s.", is_kernels ? "The kernel's" : "Code without a name at",
            text_cut_to(report, top->name, FINDING_WIDTH),
            100 * value_share(top->self.weight, calls->total.weight).real,
            text_of_sampled(report, calls->total.weight));
        return;
    }
    bool has_lines = top->line_weight && *top->name != '-' && strlen(top->name) <= FINDING_WIDTH;
    offer_finding(report,
                  (struct finding){FOUND_FUNCTION, has_lines ? "annotate" : "report cpu",
                                   .name = has_lines ? top->name : NULL},
                  "`%s` itself takes %.0f%% of %s.", text_cut_to(report, top->name, FINDING_WIDTH),
                  100 * value_share(top->self.weight, calls->total.weight).real,
                  text_of_sampled(report, calls->total.weight));
}

static bool put_cpu(struct report *report) {
    struct cpu_profile profile = cpu_profile_compute(report->trace, &report->filter);
    bool has_cpu = profile.threads.count;
    put_field(report, "samples", value_count(profile.samples));
    put_field(report, "cpu_ns", value_integer(profile.calls.total.weight));
    if (has_cpu)
        put_cpu_heading(report, &profile);
    put_function_table(report, &profile, USUAL_ROWS);
    if (profile.samples >= LEAST_SAMPLES)
        offer_function(report, &profile.calls);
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

// The reports that have more to say about this trace.
typedef ARRAY(const char *) report_names;

static void offer_if(bool has_content, report_names *names, const char *name) {
    if (has_content)
        ARRAY_PUSH(names, name);
}

static void put_next_steps(struct report *report, report_names *names, bool has_lock_stacks) {
    struct trace *trace = report->trace;
    offer_if(trace_row_count(trace, TRACE_EVENT_COUNTS), names, "counters");
    offer_if(trace_row_count(trace, TRACE_GPU_ZONES), names, "gpu");
    offer_if(trace_row_count(trace, TRACE_FIBER_RUNS), names, "fibers");
    offer_if(trace_row_count(trace, TRACE_SPANS), names, "spans");
    offer_if(trace_row_count(trace, TRACE_FLOW_STEPS), names, "flows");
    offer_if(trace_row_count(trace, TRACE_LOCK_WAITS) || has_lock_stacks ||
                 trace_has_futex_locks(trace),
             names, "locks");
    offer_if(trace_has_waits(trace), names, "waits");
    offer_if(trace_row_count(trace, TRACE_IO_CALLS), names, "io");
    offer_if(trace_last_id(trace, TRACE_PROCESSES) > 2, names, "processes");
    const char *path = text_of_path(report);
    document_heading(report->out, TONE_STRONG, "More", NULL);
    if (trace_has_waits(trace))
        document_line(report->out, TONE_PLAIN, "weft why %s%s", path,
                      trace_zone_count(trace) ? " [--zone NAME]" : "");
    ARRAY_EACH (name, names)
        document_line(report->out, TONE_PLAIN, "weft report %s %s", *name, path);
    document_line(report->out, TONE_PLAIN, "weft view %s", path);
    document_line(report->out, TONE_PLAIN, "weft query %s 'SELECT * FROM threads'", path);
}

void report_summary(struct report *report) {
    struct call_stats calls;
    report_names more = {0};
    put_recording(report);
    put_origin(report);
    document_hold(report->out, HOLD_BACK);
    put_endings(report, &calls);
    struct hangs hangs = hangs_find(report->trace, &report->filter);
    bool has_put_waiting = put_hangs(report, &hangs);
    if (hangs.deadlocked.count)
        offer_finding(report, (struct finding){FOUND_DEADLOCK, .command = "report locks"},
                      "A deadlock holds %s.",
                      text_of_count(report, hangs.deadlocked.count, "thread"));
    bool has_lock_stacks = put_waits_summary(report);
    offer_if(put_zones(report), &more, "zones");
    offer_if(put_frames(report), &more, "frames");
    offer_if(put_cpu(report), &more, "cpu");
    offer_if(put_heap_summary(report), &more, "heap");
    offer_if(trace_allocation_count(report->trace), &more, "leaks");
    offer_if(put_memory_summary(report), &more, "memory");
    offer_if(put_calls_summary(report, &calls), &more, "calls");
    put_counters(report);
    if (!has_put_waiting)
        put_still_waiting(report, &hangs);
    hangs_free(&hangs);
    put_shortfalls(report);
    put_notes(report);
    put_next_steps(report, &more, has_lock_stacks);
    document_hold(report->out, HOLD_OVERTAKE);
    put_finding(report);
    document_hold(report->out, HOLD_RELEASE);
    call_stats_free(&calls);
    ARRAY_FREE(&more);
}
