#include "analysis/diff/rules.h"
#include "analysis/diff/steps.h"
#include "analysis/frames/frames.h"
#include "base/numbers.h"

#include <fnmatch.h>
#include <math.h>

#define RISK 0.025 // of any false alarm in a comparison

// A run's longest series of frames of one name.
struct pace {
    const char *name;
    size_t frames;
    struct trace_filter range;
};

// With a NULL name, of any.
static struct pace pace_of(struct trace *trace, const char *name) {
    struct pace pace = {0};
    struct frames *frames = frames_load(trace);
    ARRAY_EACH (series, &frames->series)
        if (series->marks.count - 1 > pace.frames && (!name || strcmp(series->name, name) == 0))
            pace = (struct pace){series->name,
                                 series->marks.count - 1,
                                 {.from_ns = series->marks.items->time_ns,
                                  .to_ns = ARRAY_LAST(&series->marks)->time_ns}};
    frames_free(frames);
    return pace;
}

// Runs of different lengths can be compared only frame for frame.
static void choose_unit(struct comparison *comparison, const struct runs *sides,
                        enum diff_unit unit) {
    struct pace first = pace_of(sides[BEFORE].items[0], NULL);
    bool all_have_frames = first.name, are_alike = true;
    for (enum side side = 0; side < SIDES; side++) {
        ARRAY_EACH (trace, &sides[side]) {
            size_t frames = first.name ? pace_of(*trace, first.name).frames : 0;
            moments_add(&comparison->frames[side], (double)frames);
            moments_add(&comparison->elapsed[side], (double)trace_end_ns(*trace));
            all_have_frames &= frames > 0;
            are_alike &= frames == first.frames;
        }
    }
    comparison->frame_name = all_have_frames ? first.name : NULL;
    comparison->is_per_frame =
        all_have_frames && (unit == DIFF_PER_FRAME || (unit == DIFF_PER_EITHER && !are_alike));
}

static void measure_run(struct comparison *comparison, struct trace *trace, enum side side,
                        const struct counted_events *events) {
    struct run run = {trace, side, TRACE_EVERYTHING, 1, events};
    if (comparison->is_per_frame) {
        struct pace pace = pace_of(trace, comparison->frame_name);
        run.filter = pace.range;
        run.scale = 1 / (double)pace.frames;
    }
    moments_add(&comparison->wall[side], run_wall_ns(&run) * run.scale);
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++)
        if (comparison->tables[kind].is_compared)
            run_measure(&run, kind, &comparison->tables[kind]);
}

// Keeps those that the trace has too, and returns how many.
static size_t narrow_events(struct counted_events *events, const struct trace *trace) {
    struct counted_events own = run_comparable_events(trace);
    size_t kept = 0;
    for (size_t i = 0; i < events->count; i++)
        if (counted_event_named(&own, events->all[i].name) != NO_EVENT)
            events->all[kept++] = events->all[i];
    return events->count = kept;
}

// What one side did not record would look new on the other.
static size_t choose_kinds(struct comparison *comparison, const struct runs *sides, unsigned wanted,
                           struct counted_events *events) {
    size_t count = 0;
    *events = run_comparable_events(*sides->items);
    bool has_events = events->count;
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++) {
        struct diff_table *table = &comparison->tables[kind];
        table->is_compared = wanted >> kind & 1;
        for (enum side side = 0; side < SIDES && wanted >> kind & 1; side++) {
            ARRAY_EACH (trace, &sides[side])
                table->runs_with[side] +=
                    run_has_kind(*trace, kind) &&
                    (kind != DIFF_EVENTS || !has_events || narrow_events(events, *trace));
            table->is_compared &= table->runs_with[side] == sides[side].count;
        }
        count += table->is_compared;
    }
    return count;
}

static bool is_ignored(const struct diff_row *row, const struct diff_options *options) {
    for (size_t i = 0; i < options->ignored_count && !row->is_sum; i++)
        if (fnmatch(options->ignored[i], row->name, 0) == 0)
            return true;
    return false;
}

static void complete_rows(struct comparison *comparison, struct diff_table *table,
                          const struct diff_options *options) {
    size_t kept = 0;
    ARRAY_EACH (row, &table->rows) {
        for (enum side side = 0; side < SIDES; side++)
            for (enum measure measure = 0; measure < MEASURE_MEAN; measure++)
                while (row->changes[measure].sides[side].runs < comparison->runs[side])
                    moments_add(&row->changes[measure].sides[side], 0);
        bool has_content = row->is_sum || diff_row_is_on(row, BEFORE) || diff_row_is_on(row, AFTER);
        if (has_content && !is_ignored(row, options))
            table->rows.items[kept++] = *row;
    }
    table->rows.count = kept;
}

bool diff_row_has(const struct diff_row *row, enum verdict verdict) {
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (row->changes[measure].verdict == verdict)
            return true;
    return false;
}

static int rank_of(const struct diff_row *row) {
    return row->is_sum * 4 + row->is_regression * 2 +
           (diff_row_has(row, VERDICT_HIGHER) || diff_row_has(row, VERDICT_LOWER));
}

static int compare_rows(const void *first, const void *second, void *context) {
    const struct diff_row *a = first, *b = second;
    enum measure measure = *(const enum measure *)context;
    const struct change *of_a = &a->changes[measure], *of_b = &b->changes[measure];
    int orders[] = {COMPARE(rank_of(b), rank_of(a)),
                    COMPARE(fabs(change_difference(of_b)), fabs(change_difference(of_a))),
                    COMPARE(of_b->sides[AFTER].mean, of_a->sides[AFTER].mean)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->pool, b->pool);
}

struct comparison comparison_compute(const struct runs sides[SIDES],
                                     const struct diff_options *options) {
    struct comparison comparison = {.runs = {sides[BEFORE].count, sides[AFTER].count}};
    comparison.guesses_noise = sides[BEFORE].count + sides[AFTER].count < LEAST_FREEDOM + 2;
    choose_unit(&comparison, sides, options->unit);
    struct counted_events events;
    size_t kinds = choose_kinds(&comparison, sides, options->kinds, &events);
    for (enum side side = 0; side < SIDES; side++)
        ARRAY_EACH (trace, &sides[side])
            measure_run(&comparison, *trace, side, &events);
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++) {
        struct diff_table *table = &comparison.tables[kind];
        complete_rows(&comparison, table, options);
        if (!table->rows.count)
            continue;
        rules_choose_changes(&comparison, kind, options);
        changes_judge(table, RISK / (double)kinds);
        rules_find_regressions(&comparison, kind, options);
        enum measure measure = diff_main_measure(kind);
        ARRAY_SORT_WITH(&table->rows, compare_rows, &measure);
    }
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++) {
        ARRAY_FREE(&comparison->tables[kind].rows);
        interner_free(&comparison->tables[kind].keys);
    }
}
