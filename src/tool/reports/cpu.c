#include "analysis/cpu/zone_cpu.h"
#include "analysis/selection.h"
#include "reports/report.h"
#include "trace/counted_events.h"

enum { USUAL_FUNCTIONS = 25, USUAL_THREADS = 10, USUAL_ZONES = 10 };

void put_cpu_heading(struct report *report, const struct cpu_profile *profile) {
    uint64_t cut = profile->samples - profile->complete_samples;
    struct map threads = {0};
    ARRAY_EACH (row, &profile->threads)
        map_put(&threads, thread_across_execs(report->trace, row->thread), true);
    size_t count = threads.count;
    map_free(&threads);
    document_heading(
        report->out, TONE_STRONG, trace_sample_event(report->trace) ? "Events" : "CPU",
        "%s on %s, %s%s", text_of_sampled(report, profile->calls.total.weight),
        text_of_count(report, count, "thread"), text_of_count(report, profile->samples, "sample"),
        cut ? text_of(report, ", %s with an incomplete stack", format_count(cut).text) : "");
}

static void put_function(struct report *report, const struct function *function, int64_t all_ns) {
    struct value self = value_share(function->self.weight, all_ns);
    PUT_ROW(report, value_text(function->name), self, self, value_integer(function->self.weight),
            value_count(function->self.count), value_share(function->total.weight, all_ns),
            value_integer(function->total.weight), value_count(function->total.count),
            value_text(function->name), value_text(module_name(report, function->module)),
            value_unless_empty(trace_module(report->trace, function->module)->path),
            value_text(text_of_source(report, function->file, function->line)),
            value_unless_empty(function->file), value_unless_zero(function->line));
}

void put_function_table(struct report *report, const struct cpu_profile *profile,
                        size_t usual_rows) {
    static const struct column columns[] = {
        {.key = "function"},
        {"self_share", "self", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 2},
        {"self_ns", "", .style = STYLE_DURATION},
        {.key = "self_samples"},
        {"total_share", "total", .style = STYLE_SHARE},
        {.key = "total_ns"},
        {.key = "total_samples"},
        {NULL, "function", .widest = NAME_WIDTH},
        {NULL, "module", .style = STYLE_DETAIL, .widest = 40, .hide_if_blank = true, .spare = 1},
        {.key = "module"},
        {NULL, "hottest line", .style = STYLE_DETAIL, .widest = 60, .hide_if_blank = true,
         .spare = 3},
        {.key = "file"},
        {.key = "line"},
    };
    const struct call_tree *calls = &profile->calls;
    bool by_total = report->order == ZONES_BY_TOTAL;
    const struct function **ranked = call_tree_rank(calls, by_total);
    size_t count = calls->functions.count;
    // A list by self time that people read ends with the last function that has some.
    while (!by_total && document_is_text(report->out) && count && !ranked[count - 1]->self.weight)
        count--;
    size_t shown = rows_to_show(report, count, usual_rows);
    BEGIN_SAMPLED_TABLE(report, "functions", columns);
    for (size_t i = 0; i < shown; i++)
        put_function(report, ranked[i], calls->total.weight);
    document_end_table(report->out);
    put_rest(report, count, shown);
    free(ranked);
}

static void put_thread(struct report *report, const struct thread_cpu *cpu, int64_t all_ns) {
    const struct trace_thread *thread = trace_thread(report->trace, cpu->thread);
    struct value share = value_share(cpu->total_ns, all_ns);
    PUT_ROW(report, value_integer(cpu->thread), value_text(thread->name),
            value_integer(thread->tid),
            value_integer(trace_process(report->trace, thread->process)->pid), share, share,
            value_integer(cpu->total_ns), value_count(cpu->sampled.count),
            value_integer(cpu->kernel_ns), value_integer(cpu->unsampled_ns),
            value_text(text_of_thread(report, cpu->thread)));
}

static void put_threads(struct report *report, const struct cpu_profile *profile) {
    static const struct column columns[] = {
        {.key = "thread"},
        {.key = "name"},
        {.key = "tid"},
        {.key = "pid"},
        {"share", "CPU", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 2},
        {"cpu_ns", "", .style = STYLE_DURATION},
        {"samples", "samples", .style = STYLE_COUNT, .spare = 1},
        {"kernel_ns", "in kernel", .style = STYLE_DURATION, .hide_if_blank = true,
         .blank_if_zero = true},
        {"unsampled_ns", "kernel, not sampled", .style = STYLE_DURATION, .hide_if_blank = true,
         .blank_if_zero = true},
        {.heading = "thread"},
    };
    size_t count = profile->threads.count;
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_THREADS));
    if (count)
        document_heading(report->out, TONE_STRONG, "By thread", NULL);
    BEGIN_SAMPLED_TABLE(report, "threads", columns);
    for (size_t i = 0; i < shown; i++)
        put_thread(report, &profile->threads.items[i], profile->calls.total.weight);
    document_end_table(report->out);
    put_rest(report, count, shown);
}

static void put_zones(struct report *report, struct cpu_profile *profile) {
    static const struct column columns[] = {
        {.key = "name"},
        {"share", "self", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 3},
        {"self_ns", "", .style = STYLE_DURATION},
        {"samples", "samples", .style = STYLE_COUNT, .spare = 2},
        {NULL, "zone", .widest = NAME_WIDTH},
        {"hottest_function", "mostly in", .style = STYLE_DETAIL, .spare = 1, .widest = NAME_WIDTH},
    };
    struct zone_cpus zones = {0};
    if (profile->samples && trace_zone_count(report->trace)) {
        zones = zone_cpus_compute(report->trace, &report->filter, profile);
        document_heading(report->out, TONE_STRONG, "By zone", "the innermost one of each sample");
    }
    size_t shown = rows_to_show(report, zones.count, all_unless_text(report, USUAL_ZONES));
    BEGIN_SAMPLED_TABLE(report, "zones", columns);
    ARRAY_EACH (zone, &zones) {
        if (zone == zones.items + shown)
            break;
        struct value share = value_share(zone->cost.weight, profile->calls.total.weight);
        PUT_ROW(report, value_text(zone->name), share, share, value_integer(zone->cost.weight),
                value_count(zone->cost.count),
                value_text(zone->name ? zone->name : "(outside any zone)"),
                value_text(profile->calls.functions.items[zone->hottest_function].name));
    }
    document_end_table(report->out);
    put_rest(report, zones.count, shown);
    ARRAY_FREE(&zones);
}

static void explain_absence(struct report *report) {
    put_nothing(report, "CPU samples",
                trace_sample_event(report->trace) ? "The event happened too rarely, or never."
                : trace_info(report->trace, "sample_hz", 0)
                    ? "The program ran too briefly, or only waited."
                    : "Sampling was off, or the summary's notes say why it failed.");
}

void report_cpu(struct report *report) {
    struct cpu_profile profile = cpu_profile_compute(report->trace, &report->filter);
    put_sample_unit(report);
    put_field(report, sampled_key(report, "cpu_ns"), value_integer(profile.calls.total.weight));
    put_field(report, "unsampled_ns", value_integer(profile.unsampled_ns));
    put_field(report, "unrecorded_ns", value_integer(profile.unrecorded_ns));
    put_field(report, "samples", value_count(profile.samples));
    put_field(report, "complete_samples", value_count(profile.complete_samples));
    if (profile.calls.total.weight || profile.threads.count)
        put_cpu_heading(report, &profile);
    else
        explain_absence(report);
    if (report->wants_tree)
        put_call_tree(report, &profile.calls,
                      trace_sample_event(report->trace) ? STYLE_COUNT : STYLE_DURATION, "samples");
    else
        put_function_table(report, &profile, all_unless_text(report, USUAL_FUNCTIONS));
    if (profile.samples && !report->wants_tree)
        document_line(
            report->out, TONE_FAINT,
            "For callers and callees, add --tree bottom-up or --tree top-down. For lines, use weft annotate.");
    put_threads(report, &profile);
    put_zones(report, &profile);
    cpu_profile_free(&profile);
    put_shortfalls(report);
}
