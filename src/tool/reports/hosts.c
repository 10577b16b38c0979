// Where a trace is from: its labels, and the hosts of a merge with how well they line up.
#include "reports/report.h"
#include "trace/labels.h"

enum { USUAL_HOSTS = 10 };

static void put_labels(struct report *report) {
    static const struct column columns[] = {{.key = "key"}, {.key = "value"}};
    const char *line = "";
    struct label label;
    BEGIN_TABLE(report, "labels", columns);
    for (size_t i = 0; trace_label(report->trace, 0, i, &label); i++)
        PUT_ROW(report, value_text(text_of(report, "%.*s", label.key_length, label.key)),
                value_text(text_of(report, "%.*s", label.value_length, label.value)));
    document_end_table(report->out);
    for (size_t i = 0; i < USUAL_HOSTS && trace_label(report->trace, 0, i, &label); i++)
        line = text_of(report, "%s%s%s", line, i ? ", " : "",
                       text_cut_to(report, label.key, NAME_WIDTH));
    if (*line)
        document_line(report->out, TONE_PLAIN, "labelled %s", line);
}

void put_origin(struct report *report) {
    uint32_t count = trace_last_id(report->trace, TRACE_HOSTS);
    const struct column columns[] = {
        {"name", count > 1 ? "host" : NULL, .widest = NAME_WIDTH},
        {"aligned_by", count > 1 ? "lined up by" : NULL, .style = STYLE_PLAIN},
        {"correction_ns", count > 1 ? "moved by" : NULL, .style = STYLE_DURATION,
         .blank_if_zero = true},
        {.key = "uncertainty_ns"},
        {NULL, count > 1 ? "give or take" : NULL, .style = STYLE_PLAIN},
    };
    size_t shown = count > 1 || !document_is_text(report->out)
                       ? rows_to_show(report, count, all_unless_text(report, USUAL_HOSTS))
                       : 0;
    put_labels(report);
    if (count > 1)
        document_heading(report->out, TONE_STRONG, "Hosts", NULL);
    BEGIN_TABLE(report, "hosts", columns);
    for (uint32_t id = 1; id <= shown; id++) {
        const struct trace_host *host = trace_definition(report->trace, TRACE_HOSTS, id);
        PUT_ROW(report, value_text(host->name), value_unless_empty(host->aligned_by),
                value_integer(host->correction_ns), value_unless_zero(host->uncertainty_ns),
                value_text(id == 1 ? NULL
                           : host->uncertainty_ns
                               ? text_of(report, "%s", format_duration(host->uncertainty_ns).text)
                               : "unknown"));
    }
    document_end_table(report->out);
    put_rest(report, count > 1 ? count : 0, shown);
}

const char *text_of_host(struct report *report, uint32_t thread) {
    return trace_last_id(report->trace, TRACE_HOSTS) > 1
               ? text_of(report, " on %s",
                         text_cut_to(report, trace_host_of(report->trace, thread)->name, 40))
               : "";
}
