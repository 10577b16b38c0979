#include "reports/diff.h"

#include <math.h>

enum { USUAL_ROWS = 10, MOST_COLUMNS = 12 };

const char *const diff_kind_names[] = {[DIFF_WALL] = "wall",
                                       [DIFF_FRAMES] = "frames",
                                       [DIFF_ZONES] = "zones",
                                       [DIFF_CALLS] = "calls",
                                       [DIFF_GPU] = "gpu",
                                       [DIFF_CPU] = "cpu",
                                       [DIFF_INSTRUCTIONS] = "instructions",
                                       [DIFF_EVENTS] = "events",
                                       [DIFF_BLOCKED] = "blocked",
                                       [DIFF_HEAP] = "allocations",
                                       NULL};

static const struct {
    const char *key, *heading, *lower, *higher;
} measures[MEASURES] = {
    [MEASURE_COUNT] = {"count", "count", "fewer", "more"},
    [MEASURE_BYTES] = {"bytes", "bytes", "smaller", "larger"},
    [MEASURE_PEAK] = {"peak_bytes", "peak", "smaller", "larger"},
    [MEASURE_CPU] = {"cpu_ns", "self", "faster", "slower"},
    [MEASURE_WALL] = {"wall_ns", "time", "faster", "slower"},
    [MEASURE_BLOCKED] = {"blocked_ns", "blocked", "faster", "slower"},
    [MEASURE_TOTAL] = {"total_ns", "total", NULL, NULL},
    [MEASURE_SELF] = {"self_ns", "self", NULL, NULL},
    [MEASURE_MEAN] = {"mean_ns", "mean", "faster", "slower"},
    [MEASURE_MEDIAN] = {"median_ns", "median", "faster", "slower"},
    [MEASURE_P99] = {"p99_ns", "p99", "faster", "slower"},
};

#define HAS(measure) (1u << MEASURE_##measure)
#define OF_CALLS HAS(COUNT) | HAS(MEAN) | HAS(MEDIAN) | HAS(TOTAL) | HAS(SELF)

static const struct layout {
    const char *title, *noun;
    unsigned measures;
    unsigned in_full, in_brief; // in text: with both values, or with just the change
} layouts[DIFF_KINDS] = {
    [DIFF_WALL] = {"Wall time", "processes", HAS(WALL), HAS(WALL), 0},
    [DIFF_FRAMES] = {"Frames", "frame", HAS(COUNT) | HAS(MEAN) | HAS(MEDIAN) | HAS(P99), HAS(MEAN),
                     HAS(MEDIAN) | HAS(P99)},
    [DIFF_ZONES] = {"Zones", "zone", OF_CALLS, HAS(COUNT) | HAS(MEAN), HAS(MEDIAN) | HAS(SELF)},
    [DIFF_CALLS] = {"Calls", "call", OF_CALLS, HAS(COUNT) | HAS(MEAN), HAS(MEDIAN) | HAS(SELF)},
    [DIFF_GPU] = {"GPU", "zone", OF_CALLS, HAS(COUNT) | HAS(MEAN), HAS(MEDIAN)},
    [DIFF_CPU] = {"CPU", "function", HAS(COUNT) | HAS(CPU), HAS(CPU), 0},
    [DIFF_INSTRUCTIONS] = {"Instructions", "function", HAS(COUNT), HAS(COUNT), 0},
    [DIFF_EVENTS] = {"Events", "function", HAS(COUNT), HAS(COUNT), 0},
    [DIFF_BLOCKED] = {"Blocked", "function or zone", HAS(COUNT) | HAS(BLOCKED), HAS(BLOCKED), 0},
    [DIFF_HEAP] = {"Allocations", "function", HAS(COUNT) | HAS(BYTES) | HAS(PEAK),
                   HAS(COUNT) | HAS(BYTES), HAS(PEAK)},
};

static const enum measure text_order[] = {
    MEASURE_COUNT,   MEASURE_BYTES, MEASURE_PEAK,   MEASURE_CPU, MEASURE_WALL,
    MEASURE_BLOCKED, MEASURE_MEAN,  MEASURE_MEDIAN, MEASURE_P99, MEASURE_SELF};

static bool has_measure(enum diff_kind kind, const struct diff_row *row, enum measure measure) {
    return layouts[kind].measures >> measure & 1 && (measure != MEASURE_PEAK || row->is_sum);
}

static const char *word_of(const struct change *change, enum measure measure) {
    const char *const words[] = {[VERDICT_SAME] = "same",
                                 [VERDICT_INCONCLUSIVE] = "inconclusive",
                                 [VERDICT_LOWER] = measures[measure].lower,
                                 [VERDICT_HIGHER] = measures[measure].higher};
    return words[change->verdict];
}

static const char *verdict_of(struct report *report, const struct diff_row *row) {
    const char *words = "";
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const char *word = word_of(&row->changes[measure], measure);
        if (row->changes[measure].verdict >= VERDICT_LOWER && !strstr(words, word))
            words = text_of(report, "%s%s%s", words, *words ? ", " : "", word);
    }
    if (*words)
        return !diff_row_is_on(row, BEFORE) ? "new" : !diff_row_is_on(row, AFTER) ? "gone" : words;
    return diff_row_has(row, VERDICT_INCONCLUSIVE) ? "inconclusive"
           : diff_row_has(row, VERDICT_SAME)       ? "same"
           : !diff_row_is_on(row, BEFORE)          ? "new"
           : !diff_row_is_on(row, AFTER)           ? "gone"
                                                   : "minor";
}

static const char *text_of_value(struct report *report, const struct moments *side,
                                 enum measure measure) {
    double value = fmin(side->mean, 0x1p62);
    if (!side->runs)
        return "-";
    if (measure == MEASURE_COUNT && value < 999.5)
        return text_of(report, "%.4g", round(value * 1000) / 1000);
    uint64_t whole = (uint64_t)llround(value);
    return text_of(report, "%s",
                   (measure == MEASURE_COUNT  ? format_count(whole)
                    : measure <= MEASURE_PEAK ? format_size(whole)
                                              : format_duration((int64_t)whole))
                       .text);
}

static const char *text_of_values(struct report *report, const struct change *change,
                                  enum measure measure) {
    const char *before = text_of_value(report, &change->sides[BEFORE], measure);
    const char *after = text_of_value(report, &change->sides[AFTER], measure);
    return strcmp(before, after) == 0 ? before : text_of(report, "%s → %s", before, after);
}

// As a share of the value before; null if there is none.
static struct value relative(const struct change *change, double amount) {
    return change->sides[BEFORE].mean > 0 && change->sides[AFTER].runs
               ? value_real(amount / change->sides[BEFORE].mean)
               : value_null();
}

static const char *text_of_change(struct report *report, const struct change *change,
                                  enum measure measure) {
    double difference = change_difference(change);
    struct value share = relative(change, difference);
    if (measure == MEASURE_SELF)
        return text_of(report, "%s%s", difference > 0 ? "+" : "",
                       format_duration(llround(fmax(fmin(difference, 0x1p62), -0x1p62))).text);
    if (share.type == VALUE_NULL || (!difference && !change->margin))
        return NULL;
    const char *text = text_of(report, "%+.*f%%", fabs(share.real) < 1, share.real * 100);
    double margin = relative(change, change->margin).real;
    return margin ? text_of(report, "%s ±%.*f", text, margin < 0.1, margin * 100) : text;
}

static void put_text_row(struct report *report, enum diff_kind kind, const struct diff_row *row) {
    const struct layout *layout = &layouts[kind];
    const char *verdict = verdict_of(report, row);
    struct value values[MOST_COLUMNS] = {
        value_text(*row->pool && strcmp(row->pool, "malloc") != 0
                       ? text_of(report, "%s: %s", row->pool, row->name)
                       : row->name),
        value_text(row->is_regression ? text_of(report, "%s !", verdict) : verdict)};
    struct value *next = values + 2;
    for (size_t i = 0; i < COUNT_OF(text_order); i++) {
        enum measure measure = text_order[i];
        if (layout->in_full >> measure & 1)
            *next++ = value_text(text_of_values(report, &row->changes[measure], measure));
        if ((layout->in_full | layout->in_brief) >> measure & 1)
            *next++ = value_text(text_of_change(report, &row->changes[measure], measure));
    }
    put_row(report, values);
}

// Every regression is shown, however many there are.
static void put_text_table(struct report *report, enum diff_kind kind,
                           const struct diff_table *table) {
    const struct layout *layout = &layouts[kind];
    struct column columns[MOST_COLUMNS] = {{.heading = layout->noun, .widest = NAME_WIDTH},
                                           {.heading = "verdict"}};
    size_t count = 2, shown = rows_to_show(report, table->rows.count, USUAL_ROWS);
    for (size_t i = 0; i < COUNT_OF(text_order); i++) {
        enum measure measure = text_order[i];
        const char *heading = measures[measure].heading;
        if (layout->in_full >> measure & 1) {
            columns[count++] = (struct column){.heading = heading, .spare = 1};
            columns[count++] = (struct column){.heading = "change", .hide_if_blank = true};
        } else if (layout->in_brief >> measure & 1) {
            columns[count++] =
                (struct column){.heading = heading, .hide_if_blank = true, .spare = 2};
        }
    }
    while (shown < table->rows.count && table->rows.items[shown].is_regression)
        shown++;
    document_heading(report->out, TONE_STRONG, layout->title, NULL);
    document_begin_table(report->out, diff_kind_names[kind], columns, count);
    for (size_t i = 0; i < shown; i++)
        put_text_row(report, kind, &table->rows.items[i]);
    document_end_table(report->out);
    put_rest(report, table->rows.count, shown);
}

static struct value mean_of(const struct moments *side) {
    return side->runs ? value_real(side->mean) : value_null();
}

static void put_changes(struct report *report, enum diff_kind kind, const struct diff_row *row) {
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const struct change *change = &row->changes[measure];
        if (has_measure(kind, row, measure))
            PUT_ROW(report, value_text(diff_kind_names[kind]), value_text(row->name),
                    value_unless_empty(row->pool), value_text(verdict_of(report, row)),
                    value_boolean(row->is_regression), value_text(measures[measure].key),
                    mean_of(&change->sides[BEFORE]), mean_of(&change->sides[AFTER]),
                    relative(change, change_difference(change)),
                    change->least ? relative(change, change->margin) : value_null(),
                    value_text(word_of(change, measure)));
    }
}

// For programs: one table, with a row for each measure of each name.
static void put_all_changes(struct report *report, const struct comparison *comparison) {
    static const struct column columns[] = {
        {.key = "kind"},       {.key = "name"},    {.key = "pool"},           {.key = "verdict"},
        {.key = "regression"}, {.key = "measure"}, {.key = "before"},         {.key = "after"},
        {.key = "change"},     {.key = "margin"},  {.key = "measure_verdict"}};
    BEGIN_TABLE(report, "changes", columns);
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++) {
        const struct diff_table *table = &comparison->tables[kind];
        size_t shown = rows_to_show(report, table->rows.count, SIZE_MAX);
        for (size_t i = 0; i < table->rows.count; i++)
            if (i < shown || table->rows.items[i].is_regression)
                put_changes(report, kind, &table->rows.items[i]);
    }
    document_end_table(report->out);
}

static void put_side(struct diff_report *diff, enum side side) {
    struct report *report = &diff->report;
    const struct comparison *comparison = diff->comparison;
    const char *key = side == BEFORE ? "before" : "after";
    document_begin_object(report->out, key);
    put_field(report, "path", value_text(diff->paths[side]));
    put_field(report, "runs", value_count(comparison->runs[side]));
    put_field(report, "dur_ns", value_real(comparison->elapsed[side].mean));
    document_end(report->out);
    document_line(report->out, TONE_PLAIN, "%-7s %s: %s of %s", key, diff->paths[side],
                  text_of_count(report, comparison->runs[side], "run"),
                  text_of_value(report, &comparison->elapsed[side], MEASURE_TOTAL));
}

static void put_premises(struct diff_report *diff) {
    struct report *report = &diff->report;
    const struct comparison *comparison = diff->comparison;
    document_heading(report->out, TONE_STRONG, "Compared", NULL);
    put_side(diff, BEFORE);
    put_side(diff, AFTER);
    put_field(report, "threshold", value_real(diff->threshold));
    put_field(report, "per", value_text(comparison->is_per_frame ? "frame" : "run"));
    put_field(report, "noise", value_text(comparison->guesses_noise ? "guessed" : "measured"));
    if (comparison->is_per_frame)
        document_line(report->out, TONE_PLAIN, "Amounts are per frame of '%s'.",
                      comparison->frame_name);
    if (comparison->guesses_noise)
        document_line(report->out, TONE_WARNING,
                      "Too few runs to measure the noise: times are taken to vary by 5%%, and "
                      "counts not at all.");
}

static void put_conclusion(struct diff_report *diff) {
    struct report *report = &diff->report;
    const struct comparison *comparison = diff->comparison;
    size_t found = comparison->regressions, open = comparison->inconclusive;
    put_field(report, "verdict",
              value_text(found  ? "regression"
                         : open ? "inconclusive"
                                : "clean"));
    put_field(report, "regressions", value_count(found));
    put_field(report, "inconclusive", value_count(open));
    document_heading(report->out,
                     found  ? TONE_ALARM
                     : open ? TONE_WARNING
                            : TONE_STRONG,
                     found  ? "Worse"
                     : open ? "Inconclusive"
                            : "Clean",
                     NULL);
    if (found)
        document_line(report->out, TONE_PLAIN, "%s at a threshold of %g%%, marked with !",
                      text_of_count(report, found, "regression"), diff->threshold * 100);
    else
        document_line(report->out, TONE_PLAIN, "Nothing is shown to be more than %g%% worse.",
                      diff->threshold * 100);
    if (open)
        document_line(report->out, TONE_PLAIN,
                      "Noise hides the answer in %s. More runs, or quieter ones, would tell.",
                      text_of_count(report, open, "row"));
}

void report_diff(struct diff_report *diff) {
    struct report *report = &diff->report;
    document_begin_object(report->out, NULL);
    put_premises(diff);
    for (enum diff_kind kind = 0; kind < DIFF_KINDS && document_is_text(report->out); kind++)
        if (diff->comparison->tables[kind].rows.count)
            put_text_table(report, kind, &diff->comparison->tables[kind]);
    put_conclusion(diff);
    if (!document_is_text(report->out))
        put_all_changes(report, diff->comparison);
    document_end(report->out);
    release_texts(report);
}
