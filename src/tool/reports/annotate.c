#include "reports/annotate.h"

#include "analysis/cpu/line_costs.h"
#include "base/numbers.h"

// Lines without samples: around those with, and between two that are shown as one stretch.
enum { MARGIN_LINES = 3, LONGEST_GAP = 12, TAB_WIDTH = 4, LONGEST_LINE = 400 };

const char *text_of_source_line(struct report *report, const struct annotation *annotation,
                                const char *file, uint32_t line) {
    const char *source = file && annotation->source_line
                             ? annotation->source_line(annotation->context, file, line)
                             : NULL;
    char text[LONGEST_LINE + TAB_WIDTH];
    size_t length = 0;
    for (const char *at = source; at && *at && length < LONGEST_LINE; at++)
        do
            text[length++] = (char)(*at == '\t' ? ' ' : *at);
        while (*at == '\t' && length % TAB_WIDTH);
    return source ? text_of(report, "%.*s", (int)length, text) : NULL;
}

static void put_line(struct report *report, const struct annotation *annotation,
                     const struct line_cost *cost, int64_t total) {
    const char *source = text_of_source_line(report, annotation, cost->file, cost->line);
    struct value share = cost->total ? value_share(cost->total, total) : value_null();
    if (cost->total || source)
        PUT_ROW(report, value_text(cost->file), value_integer(cost->line), share, share,
                value_integer(cost->total), value_integer(cost->self),
                value_text(text_of(report, "%5u", cost->line)), value_text(source));
}

static void put_plain_lines(struct report *report, const struct annotation *annotation,
                            const char *file, int64_t from, int64_t to) {
    for (int64_t line = max_i64(from, 1); line <= to && document_is_text(report->out); line++)
        put_line(report, annotation, &(struct line_cost){.file = file, .line = (uint32_t)line}, 0);
}

static void put_break(struct report *report, const char *text) {
    if (document_is_text(report->out))
        put_row(report, (const struct value[8]){[7] = value_text(text)});
}

static int compare_lines(const void *first, const void *second) {
    const struct line_cost *a = first, *b = second;
    return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static void put_lines(struct report *report, const struct annotation *annotation,
                      struct line_costs *costs) {
    static const struct column columns[] = {
        {.key = "file"},
        {.key = "line"},
        {"total_share", "total", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 1},
        {"total_ns", "", .style = STYLE_DURATION, .blank_if_zero = true},
        {"self_ns", "self", .style = STYLE_DURATION, .blank_if_zero = true},
        {.heading = " line"},
        {"source", "", .style = STYLE_PLAIN},
    };
    int64_t longest_gap = report->top >= INT32_MAX ? 100000 : LONGEST_GAP;
    ARRAY_SORT(&costs->lines, compare_lines);
    BEGIN_SAMPLED_TABLE(report, "lines", columns);
    ARRAY_EACH (cost, &costs->lines) {
        bool starts_file = cost == costs->lines.items || cost[-1].file != cost->file;
        bool ends_file = cost == ARRAY_LAST(&costs->lines) || cost[1].file != cost->file;
        if (starts_file)
            put_break(report, cost->file);
        if (starts_file || cost->line - cost[-1].line > longest_gap)
            put_plain_lines(report, annotation, cost->file, (int64_t)cost->line - MARGIN_LINES,
                            (int64_t)cost->line - 1);
        put_line(report, annotation, cost, costs->total);
        bool ends_stretch = ends_file || cost[1].line - cost->line > longest_gap;
        put_plain_lines(report, annotation, cost->file, (int64_t)cost->line + 1,
                        ends_stretch ? (int64_t)cost->line + MARGIN_LINES
                                     : (int64_t)cost[1].line - 1);
        if (ends_stretch && !ends_file)
            put_break(report, "…");
    }
    document_end_table(report->out);
}

void report_annotation(struct report *report, const struct annotation *annotation) {
    struct line_costs costs =
        line_costs_compute(report->trace, annotation->by_stack,
                           (struct line_choice){.function = annotation->function});
    document_begin_object(report->out, NULL);
    put_field(report, "function", value_text(annotation->function));
    put_sample_unit(report);
    put_field(report, sampled_key(report, "self_ns"), value_integer(costs.self));
    put_field(report, sampled_key(report, "total_ns"), value_integer(costs.total));
    document_heading(
        report->out, TONE_STRONG, text_cut_to(report, annotation->function, NAME_WIDTH),
        "%s in all, %.1f%% of the program's; %s in itself", text_of_sampled(report, costs.total),
        100 * value_share(costs.total, costs.all).real, text_of_sampled(report, costs.self));
    if (!annotation->wants_assembly || !document_is_text(report->out))
        put_lines(report, annotation, &costs);
    if (!costs.lines.count && !annotation->wants_assembly)
        document_line(
            report->out, TONE_PLAIN,
            "It has no lines. For a function of your own, build with -g, use weft symbolize, or try --asm.");
    if (annotation->wants_assembly)
        put_assembly(report, annotation, costs.total);
    ARRAY_FREE(&costs.lines);
    put_shortfalls(report);
    document_end(report->out);
}
