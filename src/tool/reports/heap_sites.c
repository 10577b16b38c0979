#include "reports/heap.h"

#include "analysis/heap/blind_spots.h"
#include "base/memory.h"

static const char *sign_of(int64_t number) {
    return number < 0 ? "-" : "";
}

static uint64_t size_of(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

const char *text_of_amount(struct report *report, struct amount amount) {
    int64_t blocks = amount_blocks(amount);
    return text_of(report, "%s%s in %s%s", sign_of(amount.bytes),
                   format_size(size_of(amount.bytes)).text, sign_of(blocks),
                   text_of_count(report, size_of(blocks), "block"));
}

void put_amount(struct report *report, const char *key, struct amount amount) {
    document_begin_object(report->out, key);
    put_field(report, "bytes", value_integer(amount.bytes));
    put_field(report, "blocks", value_integer(amount_blocks(amount)));
    document_end(report->out);
}

static const char *text_of_place(struct report *report, const struct stack_walk *walk) {
    const char *source = text_of_source(report, walk->symbol->file, walk->symbol->line);
    return source ? source : text_of_source(report, walk->module, 0);
}

enum { COLUMN_FRAME = 5, COLUMN_PLACE, COLUMN_COUNT = 12 };

static void put_site(struct report *report, const struct heap_sites *sites,
                     const struct heap_site *site, struct value share) {
    static const struct trace_symbol unknown = {.file = ""};
    const struct trace_symbol *caller = stack_own_frame(report->trace, site->stack);
    caller = caller ? caller : &unknown;
    struct cut_walk cut = {stack_walk_near_own_code(report->trace, site->stack),
                           .room = sites->depth};
    const char *calls = text_of_walk(report, NULL, cut);
    bool has_stack = cut_walk_next(&cut);
    PUT_ROW(report, value_integer(site->amount.bytes), value_integer(amount_blocks(site->amount)),
            share, share, value_text(trace_pool(report->trace, site->pool)->name),
            value_text(has_stack ? cut.walk.symbol->function : "(no stack)"),
            value_text(has_stack ? text_of_place(report, &cut.walk) : NULL),
            value_text(caller->function), value_unless_empty(caller->file),
            value_unless_zero(caller->line), value_text(calls), value_unless_zero(site->stack));
    while (has_stack && document_is_text(report->out) && cut_walk_next(&cut)) {
        struct value row[COLUMN_COUNT] = {
            [COLUMN_FRAME] = value_text(
                text_of(report, "  %s%s", cut.follows_gap ? "… " : "", cut.walk.symbol->function)),
            [COLUMN_PLACE] = value_text(text_of_place(report, &cut.walk))};
        put_row(report, row);
    }
}

static bool has_several_pools(const struct heap_sites *sites) {
    ARRAY_EACH (site, &sites->all)
        if (site->pool != sites->all.items->pool)
            return true;
    return false;
}

void put_site_table(struct report *report, const char *key, const struct heap_sites *sites,
                    size_t usual_rows, bool by_blocks) {
    const struct column columns[COLUMN_COUNT] = {
        {"bytes", "bytes", .style = STYLE_SIZE},
        {"blocks", "blocks", .style = STYLE_COUNT},
        {"share", "", .style = STYLE_SHARE, .hide_if_blank = true, .spare = 2},
        {NULL, "", .style = STYLE_BAR, .hide_if_blank = true, .spare = 3},
        {"pool", has_several_pools(sites) ? "pool" : NULL, .widest = 40},
        [COLUMN_FRAME] = {NULL, "allocated in", .widest = NAME_WIDTH},
        [COLUMN_PLACE] = {NULL, "", .style = STYLE_DETAIL, .widest = 60, .spare = 1},
        {.key = "function"},
        {.key = "file"},
        {.key = "line"},
        {.key = "calls"},
        {.key = "stack"},
    };
    bool has_shares = true; // not where some sites shrank
    ARRAY_EACH (site, &sites->all)
        has_shares &= site->amount.bytes >= 0;
    size_t shown = rows_to_show(report, sites->all.count, all_unless_text(report, usual_rows));
    BEGIN_TABLE(report, key, columns);
    for (size_t i = 0; i < shown; i++) {
        const struct heap_site *site = &sites->all.items[i];
        struct value share =
            by_blocks ? value_share(amount_blocks(site->amount), amount_blocks(sites->total))
                      : value_share(site->amount.bytes, sites->total.bytes);
        put_site(report, sites, site, has_shares ? share : value_null());
    }
    document_end_table(report->out);
    put_rest(report, sites->all.count, shown);
}

void put_blind_spots(struct report *report, bool is_in_summary) {
    enum { USUAL_SPOTS = 5, COMMAND_WIDTH = 40 };
    static const struct column columns[] = {
        {.key = "process"}, {.key = "pid"}, {.key = "command"}, {.key = "why"}};
    struct blind_spots spots = blind_spots_find(report->trace);
    if (document_is_text(report->out)) {
        while (is_in_summary && spots.count && !ARRAY_LAST(&spots)->process)
            spots.count--;
        size_t shown = rows_to_show(report, spots.count, USUAL_SPOTS);
        for (const struct blind_spot *spot = spots.items; shown && spot < spots.items + shown;
             spot++) {
            const char *why = text_cut_to(report, spot->why, 2 * NAME_WIDTH);
            if (spot->process)
                document_line(report->out, TONE_WARNING,
                              "weft cannot see the allocations of %s (%u): %s.",
                              text_cut_to(report, short_command(spot->process), COMMAND_WIDTH),
                              spot->process->pid, why);
            else
                document_line(report->out, TONE_WARNING, "Note: %s.", why);
        }
        put_rest(report, spots.count, shown);
    } else {
        BEGIN_TABLE(report, "unseen", columns);
        ARRAY_EACH (spot, &spots) {
            const struct trace_process *process =
                spot->process ? spot->process : trace_process(report->trace, 0);
            PUT_ROW(report, value_unless_zero(process->id), value_unless_zero(process->pid),
                    value_unless_empty(process->command), value_text(spot->why));
        }
        document_end_table(report->out);
    }
    ARRAY_FREE(&spots);
}

void put_heap_caveats(struct report *report, bool is_sampled, const char *doubt) {
    put_field(report, "estimated", value_boolean(is_sampled));
    put_field(report, "unreliable", value_text(doubt));
    if (is_sampled)
        document_line(report->out, TONE_WARNING,
                      "Allocations were sampled, so these figures are estimates.");
    if (trace_info(report->trace, "attached", 0) && trace_allocation_count(report->trace))
        document_line(report->out, TONE_FAINT,
                      "Blocks from before the recording are unknown, so one that took an old one's "
                      "place counts as growth: compare with `report memory`.");
    if (doubt)
        document_line(report->out, TONE_ALARM,
                      "This report is unreliable: %s, so blocks that were freed may seem live.",
                      doubt);
    put_blind_spots(report, false);
}

void explain_missing_heap(struct report *report) {
    const char *untraced = trace_process(report->trace, 1)->untraced;
    char *why =
        !trace_info(report->trace, "heap", 0)
            ? string_copy("Record with --heap, or mark a pool with WEFT_ALLOC and WEFT_FREE.")
        : *untraced ? string_format("The program could not be traced: %s.", untraced)
                    : string_copy("The program made none that weft could see.");
    put_nothing(report, "allocations", why);
    free(why);
}
