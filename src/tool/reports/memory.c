// Why the resident size is what it is.
#include "analysis/heap/residence.h"
#include "reports/heap.h"

enum { USUAL_PROCESSES = 8, USUAL_SITES = 5, USUAL_DEPTH = 5, CELLS_PER_MARK = 2 };

static const char *text_of_history(struct report *report, const struct residence *residence,
                                   enum memory_part part) {
    int64_t levels[TIMELINE_CELLS / CELLS_PER_MARK] = {0};
    for (size_t i = 0; i < TIMELINE_CELLS; i++)
        levels[i / CELLS_PER_MARK] =
            max_i64(levels[i / CELLS_PER_MARK], memory_part_bytes(&residence->timeline[i], part));
    return text_of_levels(report, levels, COUNT_OF(levels),
                          residence->processes.items->peak.resident_bytes);
}

static void put_parts(struct report *report, const struct residence *residence) {
    static const struct column columns[] = {
        {.key = "part"},
        {"title", "part", .style = STYLE_PLAIN},
        {"peak_bytes", "at the peak", .style = STYLE_SIZE},
        {"share", "", .style = STYLE_SHARE},
        {"first_bytes", "at first", .style = STYLE_SIZE, .spare = 2},
        {"last_bytes", "at last", .style = STYLE_SIZE},
        {NULL, "over time", .spare = 1},
    };
    const struct process_residence *process = residence->processes.items;
    BEGIN_TABLE(report, "parts", columns);
    for (enum memory_part part = 0; process && part < MEMORY_PART_COUNT; part++) {
        int64_t peak = memory_part_bytes(&process->peak, part);
        int64_t first = memory_part_bytes(&process->first, part);
        int64_t last = memory_part_bytes(&process->last, part);
        if (peak || first || last || !document_is_text(report->out))
            PUT_ROW(report, value_text(memory_part_name(part)),
                    value_text(memory_part_title(&process->last, part)), value_integer(peak),
                    value_share(peak, process->peak.resident_bytes), value_integer(first),
                    value_integer(last), value_text(text_of_history(report, residence, part)));
    }
    document_end_table(report->out);
}

static const char *advice_for(const struct trace *trace, const struct trace_memory *row,
                              enum memory_part part) {
    switch (part) {
    case PART_blocks:
        return "`report heap` says who allocated them.";
    case PART_allocator:
        return row->known_blocks == TRACE_KNOWS_ALL_BLOCKS
                   ? "That is freed memory that it has kept, gaps between blocks, and its overhead."
               : row->known_blocks
                   ? "Blocks from before the recording cannot be told from freed memory."
                   : "Record with --heap to tell live blocks from freed memory.";
    case PART_mappings:
        return !row->known_blocks ? "They may be an allocator's: record with --heap to tell."
               : heap_pool_named(trace, "mmap")
                   ? "`report heap --pool mmap` says who made those that were recorded."
                   : "None was made through libc during the recording.";
    case PART_stacks:
        return "A thread's stack stays as large as it has ever been.";
    case PART_files:
        return "The kernel can take those pages back, and shares them among processes.";
    case PART_shared:
        return "Each process that has touched a page of it counts that page.";
    default:
        return "";
    }
}

static void put_verdict(struct report *report, const struct trace_memory *peak) {
    enum memory_part largest = 0;
    for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
        if (part != PART_weft && memory_part_bytes(peak, part) > memory_part_bytes(peak, largest))
            largest = part;
    document_line(report->out, TONE_PLAIN, "The largest part: %s. %s",
                  memory_part_title(peak, largest), advice_for(report->trace, peak, largest));
    if (peak->swapped_bytes > 0)
        document_line(report->out, TONE_WARNING, "Another %s was swapped out.",
                      format_size((uint64_t)peak->swapped_bytes).text);
}

#define AS_COLUMN(name, title) {.key = #name "_bytes"},
#define AS_VALUE(name, title) , value_integer(row->name##_bytes)

static void put_timeline(struct report *report, const struct residence *residence) {
    static const struct column columns[] = {
        {.key = "time_ns"}, {.key = "resident_bytes"}, MEMORY_PARTS(AS_COLUMN)};
    BEGIN_TABLE(report, "timeline", columns);
    for (const struct trace_memory *row = residence->timeline;
         residence->processes.count && row < residence->timeline + TIMELINE_CELLS; row++)
        PUT_ROW(report, value_integer(row->time_ns),
                value_integer(row->resident_bytes) MEMORY_PARTS(AS_VALUE));
    document_end_table(report->out);
}

static void put_processes(struct report *report, const struct residence *residence) {
    static const struct column columns[] = {
        {.key = "process"},
        {"peak_bytes", "peak", .style = STYLE_SIZE},
        {"peak_ns", "at", .style = STYLE_DURATION, .spare = 1},
        {"first_bytes", "at first", .style = STYLE_SIZE, .spare = 2},
        {"last_bytes", "at last", .style = STYLE_SIZE},
        {"shared_bytes", "shared at the peak", .style = STYLE_SIZE, .hide_if_blank = true},
        {"pid", "pid", .style = STYLE_PLAIN},
        {"command", "command", .widest = 80},
    };
    size_t count = residence->processes.count;
    if (count < 2 && document_is_text(report->out))
        return;
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_PROCESSES));
    document_heading(report->out, TONE_STRONG, "By process", "--thread PID splits another");
    BEGIN_TABLE(report, "processes", columns);
    for (size_t i = 0; i < shown && residence->processes.items; i++) {
        const struct process_residence *row = &residence->processes.items[i];
        const struct trace_process *process = trace_process(report->trace, row->process);
        PUT_ROW(report, value_count(row->process), value_integer(row->peak.resident_bytes),
                value_integer(row->peak.time_ns), value_integer(row->first.resident_bytes),
                value_integer(row->last.resident_bytes), value_integer(row->peak.shared_bytes),
                value_count(process->pid), value_text(short_command(process)));
    }
    document_end_table(report->out);
    put_rest(report, count, shown);
}

static void put_fault_tree(struct report *report, const struct map *faults) {
    struct call_tree tree = {.trace = report->trace};
    MAP_EACH (entry, faults)
        call_tree_add(&tree, (uint32_t)entry->key,
                      (struct cost){(int64_t)entry->value, entry->value});
    call_tree_finish(&tree);
    put_call_tree(report, &tree, STYLE_COUNT, "faults");
    call_tree_free(&tree);
}

static void put_fault_sites(struct report *report, const struct heap_sites *sites) {
    static const struct column columns[] = {
        {"faults", "faults", .style = STYLE_COUNT},
        {"share", "", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 2},
        {"calls", "touched in", .widest = 2 * NAME_WIDTH},
        {NULL, "", .style = STYLE_DETAIL, .widest = 60, .spare = 1},
        {.key = "function"},
        {.key = "file"},
        {.key = "line"},
        {.key = "stack"},
    };
    static const struct trace_symbol unknown = {.file = ""};
    size_t shown = rows_to_show(report, sites->all.count, all_unless_text(report, USUAL_SITES));
    BEGIN_TABLE(report, "faults", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct heap_site *site = &sites->all.items[i];
        const struct trace_symbol *own = stack_own_frame(report->trace, site->stack);
        own = own ? own : &unknown;
        struct cut_walk cut = {stack_walk_near_own_code(report->trace, site->stack),
                               .room = sites->depth};
        struct value share = value_share(amount_blocks(site->amount), amount_blocks(sites->total));
        PUT_ROW(report, value_integer(amount_blocks(site->amount)), share, share,
                value_text(text_of_walk(report, NULL, cut)),
                value_text(text_of_source(report, own->file, own->line)), value_text(own->function),
                value_unless_empty(own->file), value_unless_zero(own->line),
                value_unless_zero(site->stack));
    }
    document_end_table(report->out);
    put_rest(report, sites->all.count, shown);
}

static void put_faults(struct report *report) {
    struct map faults = page_faults_by_stack(report->trace, &report->filter);
    struct heap_sites sites = {.trace = report->trace,
                               .depth = report->depth ? report->depth : USUAL_DEPTH,
                               .ignores_lines = true};
    MAP_EACH (entry, &faults)
        heap_sites_add(&sites, 0, (uint32_t)entry->key,
                       (struct amount){(int64_t)(entry->value % INT64_MAX), (double)entry->value});
    heap_sites_sort(&sites, true);
    put_field(report, "fault_count", value_integer(amount_blocks(sites.total)));
    if (faults.count)
        document_heading(report->out, TONE_STRONG, "Page faults", "about %s, from samples",
                         format_count((uint64_t)amount_blocks(sites.total)).text);
    if (report->wants_tree)
        put_fault_tree(report, &faults);
    else
        put_fault_sites(report, &sites);
    heap_sites_free(&sites);
    map_free(&faults);
}

static void put_heading(struct report *report, const struct process_residence *residence) {
    const struct trace_process *process = trace_process(report->trace, residence->process);
    document_heading(report->out, TONE_STRONG, "Resident",
                     "%s at %s, of %s (%u); %s at first, %s at last",
                     format_size((uint64_t)residence->peak.resident_bytes).text,
                     format_duration(residence->peak.time_ns).text,
                     text_cut_to(report, short_command(process), 40), process->pid,
                     format_size((uint64_t)residence->first.resident_bytes).text,
                     format_size((uint64_t)residence->last.resident_bytes).text);
    struct trace_counter top = residence_highest_total(report->trace, &report->filter, process->id);
    if (top.value > 1.2 * (double)residence->peak.resident_bytes)
        document_line(report->out, TONE_WARNING,
                      "It reached %s at %s, too briefly to be split into parts.",
                      format_size((uint64_t)top.value).text, format_duration(top.time_ns).text);
}

// The program may have an allocator that weft cannot see, as Go's is.
static void offer_resident(struct report *report, const struct trace_memory *peak) {
    enum { NOTABLE_BYTES = 32 << 20 };
    int64_t mapped = memory_part_bytes(peak, PART_mappings);
    if (peak->known_blocks == TRACE_KNOWS_ALL_BLOCKS && mapped > NOTABLE_BYTES &&
        mapped > peak->resident_bytes / 2)
        offer_finding(report, (struct finding){FOUND_RESIDENT, .command = "report memory"},
                      "The resident size reached %s, of which %s are mappings and not malloc's.",
                      format_size((uint64_t)peak->resident_bytes).text,
                      format_size((uint64_t)mapped).text);
}

bool put_memory_summary(struct report *report) {
    struct residence residence = residence_compute(report->trace, &report->filter);
    bool has_any = residence.processes.count;
    if (has_any) {
        put_heading(report, residence.processes.items);
        put_verdict(report, &residence.processes.items->peak);
        offer_resident(report, &residence.processes.items->peak);
    }
    residence_free(&residence);
    return has_any;
}

void report_memory(struct report *report) {
    struct residence residence = residence_compute(report->trace, &report->filter);
    const struct process_residence *largest = residence.processes.items;
    put_field(report, "process", value_unless_zero(largest ? largest->process : 0));
    put_field(report, "peak_ns", largest ? value_integer(largest->peak.time_ns) : value_null());
    put_field(report, "peak_bytes", value_unless_zero(largest ? largest->peak.resident_bytes : 0));
    if (largest)
        put_heading(report, largest);
    else
        put_nothing(report, "resident sizes",
                    trace_is_of_windows(report->trace)       ? "Only Linux splits them."
                    : trace_info(report->trace, "memory", 0) ? "No process lived long enough."
                                                             : "Record with --memory or --heap.");
    put_parts(report, &residence);
    if (largest)
        put_verdict(report, &largest->peak);
    if (!document_is_text(report->out))
        put_timeline(report, &residence);
    put_processes(report, &residence);
    put_faults(report);
    residence_free(&residence);
    put_shortfalls(report);
}
