// Samples stand for CPU time, unless --sample-event made them count something else.
#include "reports/report.h"
#include "trace/counted_events.h"

void put_sample_unit(struct report *report) {
    const char *event = trace_sample_event(report->trace);
    put_field(report, "unit", value_text(event ? event : "ns"));
}

const char *text_of_sampled(struct report *report, int64_t weight) {
    const char *event = trace_sample_event(report->trace);
    return event ? text_of(report, "%s %s", format_count((uint64_t)weight).text,
                           text_cut_to(report, event, NAME_WIDTH))
                 : text_of(report, "%s", format_duration(weight).text);
}

const char *sampled_key(struct report *report, const char *key) {
    size_t length = key ? strlen(key) : 0;
    if (!trace_sample_event(report->trace) || report->keeps_keys || length < 3 ||
        strcmp(key + length - 3, "_ns") != 0)
        return key;
    return interner_keep(&report->keys, text_of(report, "%.*s_count", (int)length - 3, key));
}

void begin_sampled_table(struct report *report, const char *key, const struct column *columns,
                         size_t count) {
    INVARIANT(count <= COUNT_OF(report->columns));
    for (size_t i = 0; i < count; i++) {
        report->columns[i] = columns[i];
        report->columns[i].key = sampled_key(report, columns[i].key);
        if (columns[i].heading && strcmp(columns[i].heading, "CPU") == 0 &&
            trace_sample_event(report->trace))
            report->columns[i].heading = "share";
        if (columns[i].style == STYLE_DURATION && trace_sample_event(report->trace))
            report->columns[i].style = STYLE_COUNT;
    }
    document_begin_table(report->out, key, report->columns, count);
}
