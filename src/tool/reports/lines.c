// The lines of source with the most samples.
#include "analysis/cpu/line_costs.h"
#include "base/numbers.h"
#include "reports/report.h"

enum { USUAL_LINES = 25 };

static int compare_lines(const void *first, const void *second, void *is_by_total) {
    const struct line_cost *a = first, *b = second;
    int orders[] = {*(bool *)is_by_total ? 0 : COMPARE(b->self, a->self),
                    COMPARE(b->total, a->total), strcmp(a->file, b->file)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->line, b->line);
}

void report_lines(struct report *report) {
    static const struct column columns[] = {
        {.key = "file"},
        {.key = "line"},
        {"self_share", "self", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 2},
        {"self_ns", "", .style = STYLE_DURATION},
        {"total_share", "total", .style = STYLE_SHARE, .spare = 1},
        {.key = "total_ns"},
        {NULL, "line", .widest = 60},
        {"function", "function", .style = STYLE_DETAIL, .widest = NAME_WIDTH},
    };
    struct map by_stack = weights_by_stack(report->trace, &report->filter);
    struct line_costs costs = line_costs_compute(report->trace, &by_stack, (struct line_choice){0});
    bool is_by_total = report->order == ZONES_BY_TOTAL;
    ARRAY_SORT_WITH(&costs.lines, compare_lines, &is_by_total);
    int64_t located = 0;
    size_t count = 0;
    ARRAY_EACH (line, &costs.lines) {
        add_capped(&located, line->self);
        count += line->self || is_by_total || !document_is_text(report->out);
    }
    put_sample_unit(report);
    put_field(report, sampled_key(report, "cpu_ns"), value_integer(costs.all));
    put_field(report, sampled_key(report, "without_line_ns"), value_integer(costs.all - located));
    if (costs.lines.count)
        document_heading(report->out, TONE_STRONG, "Lines",
                         "%s, of which %.1f%% is in code without lines",
                         text_of_sampled(report, costs.all),
                         100 * value_share(costs.all - located, costs.all).real);
    else
        put_nothing(report, "samples with lines", "Build with -g, or use weft symbolize.");
    size_t shown = rows_to_show(report, count, all_unless_text(report, USUAL_LINES));
    BEGIN_SAMPLED_TABLE(report, "lines", columns);
    for (const struct line_cost *line = costs.lines.items; line && line < costs.lines.items + shown;
         line++)
        PUT_ROW(report, value_text(line->file), value_integer(line->line),
                value_share(line->self, costs.all), value_share(line->self, costs.all),
                value_integer(line->self), value_share(line->total, costs.all),
                value_integer(line->total),
                value_text(text_of_source(report, line->file, line->line)),
                value_text(line->function));
    document_end_table(report->out);
    put_rest(report, count, shown);
    if (shown)
        document_line(report->out, TONE_FAINT, "For a function's source: weft annotate %s FUNCTION",
                      text_of_path(report));
    ARRAY_FREE(&costs.lines);
    map_free(&by_stack);
    put_shortfalls(report);
}
