// For builds and scripts: which programs took the time, and how well they filled the CPUs.
#include "analysis/cpu/process_times.h"
#include "reports/report.h"

enum { USUAL_PROGRAMS = 10, USUAL_PROCESSES = 20, DEEPEST_INDENT = 20 };

static const char *text_of_serial(struct report *report, int64_t serial_ns, int64_t wall_ns) {
    if (serial_ns >= wall_ns)
        return "Next to nothing ran in parallel.";
    return serial_ns ? text_of(report, "For %s, next to nothing ran in parallel.",
                               format_duration(serial_ns).text)
                     : "Work ran in parallel throughout.";
}

static void put_parallelism(struct report *report, const struct process_times *times) {
    static const struct column columns[] = {
        {.key = "start_ns"}, {.key = "dur_ns"}, {.key = "cpus"}};
    int64_t cell_ns = parallelism_cell_ns(times), most_ns = 0, serial_ns = 0;
    int64_t wall_ns = max_i64(times->to_ns - times->from_ns, 1),
            cpu_ns = times->processes->tree_cpu_ns;
    for (size_t cell = 0; cell < PARALLELISM_CELLS; cell++) {
        most_ns = max_i64(most_ns, times->busy_ns[cell]);
        serial_ns += times->busy_ns[cell] < cell_ns + cell_ns / 4 ? cell_ns : 0;
    }
    put_field(report, "count", value_count(times->count));
    put_field(report, "dur_ns", value_integer(wall_ns));
    put_field(report, "cpu_ns", value_integer(cpu_ns));
    document_heading(report->out, TONE_STRONG, "Parallelism", "%s used %s of CPU time in %s",
                     text_of_count(report, times->count, "process"), format_duration(cpu_ns).text,
                     format_duration(wall_ns).text);
    document_line(
        report->out, TONE_PLAIN, "%s",
        text_of_levels(report, times->busy_ns, PARALLELISM_CELLS, max_i64(most_ns, cell_ns)));
    document_line(report->out, TONE_PLAIN,
                  "%.2f CPUs were busy on average, and %.2f at the peak. %s",
                  (double)cpu_ns / (double)wall_ns, (double)most_ns / (double)cell_ns,
                  text_of_serial(report, serial_ns, wall_ns));
    BEGIN_TABLE(report, "parallelism", columns);
    for (int64_t cell = 0; cell < PARALLELISM_CELLS; cell++)
        PUT_ROW(report, value_integer(times->from_ns + cell * cell_ns), value_integer(cell_ns),
                value_share(times->busy_ns[cell], cell_ns));
    document_end_table(report->out);
}

static void put_programs(struct report *report, const struct process_times *times) {
    static const struct column columns[] = {
        {"name", "program", .widest = 60},
        {"cpu_ns", "CPU", .style = STYLE_DURATION},
        {"share", "", .style = STYLE_SHARE},
        {"count", "processes", .style = STYLE_COUNT},
        {"total_ns", "lived", .style = STYLE_DURATION, .spare = 2},
        {"max_ns", "longest", .style = STYLE_DURATION},
        {.key = "max_process"},
        {NULL, "which was", .style = STYLE_DETAIL, .widest = 60, .spare = 1},
    };
    size_t shown =
        rows_to_show(report, times->programs.count, all_unless_text(report, USUAL_PROGRAMS));
    document_heading(report->out, TONE_STRONG, "By program", NULL);
    BEGIN_TABLE(report, "programs", columns);
    for (const struct program_time *program = times->programs.items;
         shown && program < times->programs.items + shown; program++)
        PUT_ROW(report, value_text(program->name), value_integer(program->cpu_ns),
                value_share(program->cpu_ns, times->processes->tree_cpu_ns),
                value_count(program->count), value_integer(program->wall_ns),
                value_integer(program->longest_ns), value_integer(program->longest_process),
                value_text(text_of_brief_command(
                    report, trace_process(report->trace, program->longest_process))));
    document_end_table(report->out);
    put_rest(report, times->programs.count, shown);
}

// A parent that leaves early is shown for its children's sake.
static int64_t weight_of(const struct process_time *process) {
    return max_i64(process->end_ns - process->start_ns, process->tree_cpu_ns);
}

static int64_t least_shown_weight(const struct report *report, const struct process_times *times) {
    ARRAY(int64_t) weights = {0};
    for (uint32_t id = 1; id <= trace_last_id(report->trace, TRACE_PROCESSES); id++)
        if (times->processes[id].is_selected)
            ARRAY_PUSH(&weights, weight_of(&times->processes[id]));
    ARRAY_SORT(&weights, compare_i64_descending);
    size_t shown = rows_to_show(report, weights.count, all_unless_text(report, USUAL_PROCESSES));
    int64_t least = shown && weights.items ? weights.items[shown - 1] : 0;
    ARRAY_FREE(&weights);
    return least;
}

static void put_process(struct report *report, const struct process_times *times, uint32_t id,
                        size_t depth) {
    const struct process_time *time = &times->processes[id];
    const struct trace_process *process = trace_process(report->trace, id);
    PUT_ROW(report, value_integer(id), value_unless_zero(time->parent), value_count(depth),
            value_integer(time->start_ns), value_integer(time->end_ns - time->start_ns),
            value_integer(time->cpu_ns), value_integer(time->tree_cpu_ns),
            value_count(process->pid), value_text(process->command),
            value_text(text_of(report, "%*s%s", 2 * (int)min_u64(depth, DEEPEST_INDENT), "",
                               text_of_brief_command(report, process))));
}

static void put_tree(struct report *report, const struct process_times *times) {
    static const struct column columns[] = {
        {.key = "process"},
        {.key = "parent"},
        {.key = "depth"},
        {"start_ns", "start", .style = STYLE_DURATION},
        {"dur_ns", "lived", .style = STYLE_DURATION},
        {"cpu_ns", "CPU", .style = STYLE_DURATION},
        {"tree_cpu_ns", "with children", .style = STYLE_DURATION, .spare = 1},
        {"pid", "pid", .spare = 2},
        {.key = "command"},
        {NULL, "command", .widest = 100},
    };
    const struct process_time *all = times->processes;
    int64_t least = least_shown_weight(report, times);
    size_t shown = 0, depth = 0;
    document_heading(report->out, TONE_STRONG, "Tree", "of the longest");
    BEGIN_TABLE(report, "tree", columns);
    for (uint32_t id = all->first_child; id;) {
        bool is_shown = weight_of(&all[id]) >= least;
        if (is_shown)
            put_process(report, times, id, depth), shown++;
        if (is_shown && all[id].first_child && (!report->depth || depth + 1 < report->depth)) {
            id = all[id].first_child, depth++;
            continue;
        }
        while (id && !all[id].next_sibling)
            id = all[id].parent, depth -= id != 0;
        id = all[id].next_sibling;
    }
    document_end_table(report->out);
    put_rest(report, times->count, shown);
}

void report_processes(struct report *report) {
    struct process_times times = process_times_compute(report->trace, &report->filter);
    put_parallelism(report, &times);
    put_programs(report, &times);
    put_tree(report, &times);
    document_heading(report->out, TONE_STRONG, "More", NULL);
    document_line(report->out, TONE_PLAIN, "weft why %s", text_of_path(report));
    process_times_free(&times);
    put_shortfalls(report);
}
