#include "analysis/heap/residence.h"

#include "analysis/selection.h"
#include "base/memory.h"
#include "base/numbers.h"

static int compare_peaks(const void *first, const void *second) {
    const struct process_residence *a = first, *b = second;
    int order = COMPARE(b->peak.resident_bytes, a->peak.resident_bytes);
    return order ? order : COMPARE(a->process, b->process);
}

// A cell without a row keeps the last one before it.
static void fill_timeline(struct trace *trace, struct residence *residence) {
    const struct process_residence *process = residence->processes.items;
    int64_t from_ns = process->first.time_ns, span_ns = process->last.time_ns - from_ns + 1;
    struct trace_rows *rows = trace_rows_open(
        trace, TRACE_MEMORY,
        &(struct trace_filter){from_ns, from_ns + span_ns, .thread = process->first.thread});
    struct trace_memory last = process->first;
    const struct trace_memory *row = trace_rows_next(rows);
    for (int cell = 0; cell < TIMELINE_CELLS; cell++) {
        struct trace_memory *largest = &residence->timeline[cell];
        double end_ns = (double)span_ns * (cell + 1) / TIMELINE_CELLS;
        *largest = last;
        for (bool is_first = true; row && (double)(row->time_ns - from_ns) < end_ns;
             row = trace_rows_next(rows), is_first = false) {
            last = *row;
            if (is_first || row->resident_bytes >= largest->resident_bytes)
                *largest = *row;
        }
        largest->time_ns = from_ns + (int64_t)((double)span_ns * cell / TIMELINE_CELLS);
    }
    trace_rows_close(rows);
}

static bool is_plausible(const struct trace_memory *row) {
    for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
        if (memory_part_bytes(row, part) < 0)
            return false;
    return row->resident_bytes > 0;
}

// Until a process that ran before allocates, its allocator's mappings look like any.
static void recognize_allocator(struct trace_memory *early, const struct trace_memory *known) {
    int64_t moved = max_i64(early->mappings_bytes - known->mappings_bytes, 0);
    early->mappings_bytes -= moved;
    early->allocator_bytes += moved;
    early->known_blocks = known->known_blocks;
}

// Of two equal sizes the later counts, since the heap's events reach the recorder a little late.
struct residence residence_compute(struct trace *trace, const struct trace_filter *filter) {
    struct residence residence = {0};
    struct map numbers = {0};
    bool *selected = select_processes(trace, filter);
    struct trace_rows *rows =
        trace_rows_open(trace, TRACE_MEMORY,
                        &(struct trace_filter){.from_ns = filter->from_ns, .to_ns = filter->to_ns});
    for (const struct trace_memory *row; (row = trace_rows_next(rows));) {
        uint32_t id = trace_thread(trace, row->thread)->process;
        if (!selected[id] || !is_plausible(row))
            continue;
        if (!map_get(&numbers, id)) {
            ARRAY_PUSH(&residence.processes, (struct process_residence){id, *row, *row, *row});
            map_put(&numbers, id, residence.processes.count);
        }
        struct process_residence *process = &residence.processes.items[map_get(&numbers, id) - 1];
        if (!process->first.known_blocks && row->known_blocks == TRACE_KNOWS_NEW_BLOCKS) {
            recognize_allocator(&process->first, row);
            recognize_allocator(&process->peak, row);
        }
        if (row->resident_bytes >= process->peak.resident_bytes)
            process->peak = *row;
        if (row->time_ns >= process->last.time_ns)
            process->last = *row;
    }
    trace_rows_close(rows);
    free(selected);
    map_free(&numbers);
    ARRAY_SORT(&residence.processes, compare_peaks);
    if (residence.processes.count)
        fill_timeline(trace, &residence);
    return residence;
}

void residence_free(struct residence *residence) {
    ARRAY_FREE(&residence->processes);
}

struct map page_faults_by_stack(struct trace *trace, const struct trace_filter *filter) {
    struct map counts = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_PAGE_FAULTS, filter);
    for (const struct trace_page_fault *row; (row = trace_rows_next(rows));)
        map_put(&counts, row->stack, map_get(&counts, row->stack) + row->count);
    trace_rows_close(rows);
    return counts;
}

struct trace_counter residence_highest_total(struct trace *trace, const struct trace_filter *filter,
                                             uint32_t process) {
    struct trace_counter highest = {0};
    struct trace_rows *rows =
        trace_rows_open(trace, TRACE_COUNTERS,
                        &(struct trace_filter){.from_ns = filter->from_ns, .to_ns = filter->to_ns});
    for (const struct trace_counter *row; (row = trace_rows_next(rows));)
        if (row->value > highest.value && row->value < 0x1p62 &&
            trace_thread(trace, row->thread)->process == process &&
            strcmp(trace_site(trace, row->site)->name, RESIDENT_COUNTER) == 0)
            highest = *row;
    trace_rows_close(rows);
    return highest;
}
