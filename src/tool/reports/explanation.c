// The differences between a slow frame and the median one.
#include "analysis/calls/gl_work.h"
#include "reports/report.h"
#include "trace/counted_events.h"

enum {
    USUAL_OF_A_KIND = 2,
    SMALLEST_PART = 20, // text leaves out what is less than a twentieth of the difference
};

static const char *text_of_change(struct report *report, const struct difference *difference) {
    int64_t change = difference->own.weight - difference->median.weight;
    return text_of(report, "%c%s", change < 0 ? '-' : '+',
                   difference->kind == FACTOR_FUNCTION ? text_of_sampled(report, llabs(change))
                   : difference->kind == FACTOR_ALLOCATION
                       ? format_size((uint64_t)llabs(change)).text
                       : format_duration(llabs(change)).text);
}

static const char *text_of_cause(struct report *report, const struct difference *difference) {
    static const char *const verbs[FACTOR_KINDS] = {
        [FACTOR_ZONE] = "in zone",           [FACTOR_OTHER_ZONE] = "other threads in",
        [FACTOR_WAIT] = "off the CPU:",      [FACTOR_LOCK] = "waiting for a lock:",
        [FACTOR_CALL] = "in calls of",       [FACTOR_FUNCTION] = "sampled in",
        [FACTOR_ALLOCATION] = "allocated by"};
    if (!difference->name)
        return difference->kind == FACTOR_ZONE   ? "outside any zone"
               : difference->kind == FACTOR_LOCK ? "waiting for a lock"
                                                 : "allocated";
    const char *stall =
        difference->kind == FACTOR_CALL ? gl_function_named(difference->name).stall : NULL;
    if (stall)
        return text_of(report, "%s %s (%s)", verbs[FACTOR_CALL], difference->name, stall);
    return text_of(report, "%s %s", verbs[difference->kind], difference->name);
}

static const char *text_of_detail(struct report *report, const struct difference *difference) {
    const struct holding *holding = &difference->holding;
    if (holding->thread && holding->function)
        return text_of(report, "held by %s in %s", text_of_thread(report, holding->thread),
                       text_cut_to(report, holding->function, NAME_WIDTH));
    if (holding->thread)
        return text_of(report, "held by %s", text_of_thread(report, holding->thread));
    if (difference->kind == FACTOR_FUNCTION || difference->own.count == difference->median.count)
        return NULL;
    return text_of(report, "×%s against ×%s", format_count(difference->own.count).text,
                   format_count(difference->median.count).text);
}

static bool is_worth_reading(const struct report *report, const struct difference *difference,
                             int64_t excess_ns) {
    bool is_time = difference->kind == FACTOR_FUNCTION ? !trace_sample_event(report->trace)
                                                       : difference->kind != FACTOR_ALLOCATION;
    int64_t change = llabs(difference->own.weight - difference->median.weight);
    return change > (is_time ? excess_ns / SMALLEST_PART : 0);
}

void put_explanation(struct report *report, const struct stretch *slow,
                     const struct stretch *median) {
    static const struct column columns[] = {
        {.key = "kind"},
        {.key = "name"},
        {.key = "amount"},
        {.key = "median_amount"},
        {.key = "count"},
        {.key = "median_count"},
        {.key = "holder"},
        {.key = "held_in"},
        {NULL, "", .style = STYLE_PLAIN},
        {NULL, "", .widest = NAME_WIDTH},
        {NULL, "", .style = STYLE_DETAIL, .hide_if_blank = true, .spare = 1},
    };
    int64_t excess_ns = slow->span.dur_ns - median->span.dur_ns;
    bool is_text = document_is_text(report->out);
    struct differences differences = stretches_compare(slow, median);
    size_t shown[FACTOR_KINDS] = {0};
    put_field(report, "median_number", value_count(median->span.number));
    if (excess_ns > 0)
        document_line(report->out, TONE_STRONG,
                      "%s more than the median, frame %s:", format_duration(excess_ns).text,
                      format_count(median->span.number).text);
    BEGIN_TABLE(report, "differences", columns);
    ARRAY_EACH (difference, &differences) {
        if (is_text && (excess_ns <= 0 || !is_worth_reading(report, difference, excess_ns) ||
                        shown[difference->kind]++ >= USUAL_OF_A_KIND))
            continue;
        PUT_ROW(
            report, value_text(factor_kind_name(difference->kind)), value_text(difference->name),
            value_integer(difference->own.weight), value_integer(difference->median.weight),
            value_count(difference->own.count), value_count(difference->median.count),
            value_unless_zero(difference->holding.thread), value_text(difference->holding.function),
            value_text(text_of_change(report, difference)),
            value_text(text_of_cause(report, difference)),
            value_text(text_of_detail(report, difference)));
    }
    document_end_table(report->out);
    ARRAY_FREE(&differences);
}
