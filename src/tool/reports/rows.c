// The rows of a report's tables: how many to show, and what to say of the others.
#include "base/numbers.h"
#include "reports/report.h"

size_t rows_to_show(const struct report *report, size_t count, size_t usual) {
    return min_u64(count, report->top ? report->top : usual);
}

size_t all_unless_text(const struct report *report, size_t usual) {
    return document_is_text(report->out) ? usual : SIZE_MAX;
}

void put_rest(struct report *report, size_t count, size_t shown) {
    if (shown < count)
        document_line(report->out, TONE_FAINT, "… and %s more (--top N)",
                      format_count(count - shown).text);
}

void put_nothing(struct report *report, const char *what, const char *advice) {
    const struct trace_filter *filter = &report->filter;
    if (filter->threads || filter->from_ns != INT64_MIN || filter->to_ns != INT64_MAX)
        document_line(report->out, TONE_PLAIN, "There are no %s within these filters.", what);
    else
        document_line(report->out, TONE_PLAIN, "This trace has no %s. %s", what, advice);
}

void put_row(struct report *report, const struct value *values) {
    document_row(report->out, values);
    forget_texts(report);
}

void put_field(struct report *report, const char *key, struct value value) {
    document_field(report->out, key, value);
}

struct time_split time_split_of(const struct report *report, int64_t total_ns, struct off_cpu off) {
    if (!trace_has_waits(report->trace))
        return (struct time_split){0};
    add_capped(&total_ns, -off.preempted_ns);
    add_capped(&total_ns, -off.blocked_ns);
    return (struct time_split){value_integer(total_ns), value_integer(off.preempted_ns),
                               value_integer(off.blocked_ns)};
}
