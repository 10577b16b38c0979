#include "analysis/cpu/process_times.h"

#include "analysis/cpu/cpu_runs.h"
#include "analysis/selection.h"
#include "analysis/sums.h"
#include "base/memory.h"

struct counting {
    struct process_times *times;
    struct lifetimes lifetimes;
    bool has_runs;
};

static void add_time(struct counting *counting, uint32_t thread, int64_t start_ns, int64_t end_ns) {
    struct process_times *times = counting->times;
    uint32_t process = lifetimes_last_image(
        &counting->lifetimes, trace_thread(counting->lifetimes.trace, thread)->process);
    int64_t cell_ns = parallelism_cell_ns(times);
    end_ns = min_i64(end_ns, times->to_ns);
    for (start_ns = max_i64(start_ns, times->from_ns); start_ns < end_ns;) {
        int64_t cell = (start_ns - times->from_ns) / cell_ns;
        int64_t part_ns = min_i64(end_ns, times->from_ns + (cell + 1) * cell_ns) - start_ns;
        add_capped(&times->busy_ns[cell], part_ns);
        add_capped(&times->processes[process].cpu_ns, part_ns);
        start_ns += part_ns;
    }
}

static void add_run(void *context, const struct cpu_run *run) {
    ((struct counting *)context)->has_runs = true;
    add_time(context, run->thread, run->start_ns, run->end_ns);
}

static void count_cpu_time(struct counting *counting, struct trace *trace,
                           const struct trace_filter *filter) {
    struct trace_filter since_the_start = *filter;
    since_the_start.from_ns = INT64_MIN;
    cpu_runs_walk(trace, &since_the_start, INT64_MAX, add_run, counting);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample;
         !counting->has_runs && (sample = trace_rows_next(rows));)
        add_time(counting, sample->thread, sample->time_ns - capped_duration(sample->weight_ns),
                 sample->time_ns);
    trace_rows_close(rows);
}

static int compare_programs(const void *first, const void *second) {
    const struct program_time *a = first, *b = second;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : strcmp(a->name, b->name);
}

static void add_to_program(struct process_times *times, const struct trace *trace, uint32_t id) {
    const struct process_time *process = &times->processes[id];
    const char *name = program_name(trace, id, &times->names);
    ARRAY_EXTEND(&times->programs, times->names.strings.count);
    struct program_time *program =
        &times->programs.items[interner_add(&times->names, name, strlen(name)) - 1];
    int64_t wall_ns = process->end_ns - process->start_ns;
    program->name = name;
    program->count++;
    add_capped(&program->cpu_ns, process->cpu_ns);
    add_capped(&program->wall_ns, wall_ns);
    if (wall_ns >= program->longest_ns) {
        program->longest_ns = wall_ns;
        program->longest_process = id;
    }
}

static int compare_starts(const void *first, const void *second, void *context) {
    const struct lifetimes *lifetimes = context;
    uint32_t a = lifetimes->processes[*(const uint32_t *)first].first_image;
    uint32_t b = lifetimes->processes[*(const uint32_t *)second].first_image;
    int order = COMPARE(trace_process(lifetimes->trace, a)->start_ns,
                        trace_process(lifetimes->trace, b)->start_ns);
    return order ? order : COMPARE(a, b);
}

// From the last to start, so that a child is done before its parent, and no file makes a ring.
static void link_processes(struct counting *counting, const struct trace_filter *filter) {
    struct process_times *times = counting->times;
    struct lifetimes *lifetimes = &counting->lifetimes;
    const struct trace *trace = lifetimes->trace;
    bool *selected = select_processes(trace, filter);
    ARRAY(uint32_t) ids = {0};
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        struct process_time *process = &times->processes[id];
        process->start_ns = max_i64(
            trace_process(trace, lifetimes->processes[id].first_image)->start_ns, times->from_ns);
        process->end_ns = min_i64(trace_process(trace, id)->end_ns, times->to_ns);
        process->is_selected = selected[id] && trace_process(trace, id)->id &&
                               !lifetimes->processes[id].next_image &&
                               process->start_ns <= process->end_ns;
        if (process->is_selected)
            ARRAY_PUSH(&ids, id);
    }
    ARRAY_SORT_WITH(&ids, compare_starts, lifetimes);
    times->count = ids.count;
    while (ids.count) {
        uint32_t id = ids.items[--ids.count];
        uint32_t parent = lifetimes_last_image(lifetimes, lifetimes_forker(lifetimes, id));
        if (!times->processes[parent].is_selected || compare_starts(&parent, &id, lifetimes) >= 0)
            parent = 0;
        struct process_time *process = &times->processes[id];
        add_capped(&process->tree_cpu_ns, process->cpu_ns);
        add_capped(&times->processes[parent].tree_cpu_ns, process->tree_cpu_ns);
        process->parent = parent;
        process->next_sibling = times->processes[parent].first_child;
        times->processes[parent].first_child = id;
        add_to_program(times, trace, id);
    }
    ARRAY_FREE(&ids);
    free(selected);
}

struct process_times process_times_compute(struct trace *trace, const struct trace_filter *filter) {
    struct process_times times = {
        .processes = memory_zeroed((size_t)trace_last_id(trace, TRACE_PROCESSES) + 1,
                                   sizeof *times.processes),
        .to_ns = max_i64(min_i64(filter->to_ns, trace_end_ns(trace)), 0)};
    times.from_ns = min_i64(max_i64(filter->from_ns, 0), times.to_ns);
    struct counting counting = {&times, lifetimes_index(trace), false};
    count_cpu_time(&counting, trace, filter);
    link_processes(&counting, filter);
    ARRAY_SORT(&times.programs, compare_programs);
    lifetimes_free(&counting.lifetimes);
    return times;
}

void process_times_free(struct process_times *times) {
    free(times->processes);
    ARRAY_FREE(&times->programs);
    interner_free(&times->names);
}
