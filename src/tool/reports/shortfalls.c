#include "analysis/shortfalls.h"
#include "reports/report.h"

static void put_stalls(struct report *report) {
    struct stall_totals stalls = stall_totals_compute(report->trace, &report->filter);
    document_begin_object(report->out, "stalls");
    put_field(report, "count", value_count(stalls.count));
    put_field(report, "total_ns", value_integer(stalls.total_ns));
    put_field(report, "longest_ns", value_integer(stalls.longest_ns));
    document_end(report->out);
    if (!stalls.count)
        return;
    document_heading(report->out, TONE_WARNING, "Stalls", "%s, %s in all, the longest %s",
                     text_of_count(report, stalls.count, "stall"),
                     format_duration(stalls.total_ns).text,
                     format_duration(stalls.longest_ns).text);
    document_line(report->out, TONE_PLAIN,
                  "Threads waited for the recorder. That time is weft's, not the program's, but "
                  "the zones and frames around it include it.");
    document_line(report->out, TONE_PLAIN,
                  "To avoid it, record with a larger --buffer, or with --on-full drop.");
}

static void put_losses(struct report *report) {
    static const struct column columns[] = {
        {"kind", "what", .widest = 60},
        {"count", "count", .style = STYLE_COUNT},
        {"first_ns", "first at", .style = STYLE_DURATION},
        {"last_ns", "last at", .style = STYLE_DURATION},
    };
    struct loss_totals losses = loss_totals_compute(report->trace);
    if (losses.kinds.count)
        document_heading(report->out, TONE_WARNING, "Losses",
                         "dropped or mended, in the whole trace");
    BEGIN_TABLE(report, "losses", columns);
    ARRAY_EACH (loss, &losses.kinds)
        PUT_ROW(report, value_text(loss->kind), value_count(loss->count),
                value_integer(loss->first_ns), value_integer(loss->last_ns));
    document_end_table(report->out);
    loss_totals_free(&losses);
}

void put_shortfalls(struct report *report) {
    put_stalls(report);
    put_losses(report);
}
