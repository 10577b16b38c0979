#include "analysis/diff/rules.h"

#include <float.h>
#include <math.h>

// In one run. Less than this comes of a longer path or another environment.
enum { LEAST_BLOCKS = 4, LEAST_BYTES = 4096, FEWEST_FRAMES = 10 };
#define LEAST_DELAY_NS 5e6 // less than this comes of the scheduler

struct judging {
    struct diff_table *table;
    const struct diff_options *options;
    double run_share;  // how much of a run an amount is of
    double frame_step; // half of what one more in each frame adds to a count
    double least_ns;   // of a row whose times are judged
};

static double larger_side(const struct change *change) {
    return fmax(change->sides[BEFORE].mean, change->sides[AFTER].mean);
}

static void judge_from(const struct judging *judging, struct change *change, double least) {
    if (change->sides[BEFORE].runs && change->sides[AFTER].runs)
        change->least =
            fmax(fmax(judging->options->threshold * change->sides[BEFORE].mean, least), DBL_MIN);
}

static void judge_count(const struct judging *judging, struct diff_row *row, double least) {
    struct change *count = &row->changes[MEASURE_COUNT];
    judge_from(judging, count, least);
    count->least = fmin(count->least, judging->frame_step);
}

static void choose_times(const struct judging *judging, struct diff_row *row, bool is_frame) {
    if (larger_side(&row->changes[MEASURE_TOTAL]) < judging->least_ns)
        return;
    judge_from(judging, &row->changes[MEASURE_MEAN], 0);
    judge_from(judging, &row->changes[MEASURE_MEDIAN], 0);
    if (is_frame)
        judge_from(judging, &row->changes[MEASURE_P99], 0);
    else
        judge_count(judging, row, 0);
}

static const struct diff_row *sum_of(const struct diff_table *table, const struct diff_row *row) {
    const struct diff_row *sum = table->rows.items;
    while (!sum->is_sum || strcmp(sum->pool, row->pool) != 0)
        sum++;
    return sum;
}

static void choose_amounts(const struct judging *judging, struct diff_row *row) {
    const struct change *sums = sum_of(judging->table, row)->changes;
    double share = judging->options->least_share;
    judge_count(
        judging, row,
        fmax(share * sums[MEASURE_COUNT].sides[BEFORE].mean, LEAST_BLOCKS * judging->run_share));
    judge_from(
        judging, &row->changes[MEASURE_BYTES],
        fmax(share * sums[MEASURE_BYTES].sides[BEFORE].mean, LEAST_BYTES * judging->run_share));
    if (row->is_sum)
        judge_from(judging, &row->changes[MEASURE_PEAK], LEAST_BYTES);
}

// An event that one side never had gives no share to go by.
static void choose_count(const struct judging *judging, struct diff_row *row) {
    const struct diff_row *sum = sum_of(judging->table, row);
    if (diff_row_is_on(sum, BEFORE) && diff_row_is_on(sum, AFTER))
        judge_from(judging, &row->changes[MEASURE_COUNT],
                   judging->options->least_share * sum->changes[MEASURE_COUNT].sides[BEFORE].mean);
}

// Waits that are a small part of a run vary many times over, so the threshold is of the run too.
static void choose_blocked(const struct judging *judging, struct change *change, double run_ns) {
    double least = LEAST_DELAY_NS * judging->run_share;
    if (larger_side(change) >= fmax(judging->options->least_share * run_ns, least))
        judge_from(judging, change, fmax(judging->options->threshold * run_ns, least));
}

void rules_choose_changes(struct comparison *comparison, enum diff_kind kind,
                          const struct diff_options *options) {
    struct diff_table *table = &comparison->tables[kind];
    double frames = comparison->frames[BEFORE].mean, busy_ns = 0;
    struct judging judging = {table, options, comparison->is_per_frame ? 1 / frames : 1, INFINITY,
                              0};
    if (frames >= FEWEST_FRAMES)
        judging.frame_step = frames * judging.run_share / 2;
    ARRAY_EACH (row, &table->rows)
        busy_ns += row->is_sum ? 0 : row->changes[diff_main_measure(kind)].sides[BEFORE].mean;
    // Threads that sleep in a zone must not make the others look small.
    judging.least_ns =
        options->least_share * fmin(busy_ns, comparison->elapsed[BEFORE].mean * judging.run_share);
    ARRAY_EACH (row, &table->rows) {
        if (kind == DIFF_HEAP)
            choose_amounts(&judging, row);
        else if (diff_is_of_counter(kind))
            choose_count(&judging, row);
        else if (kind == DIFF_WALL)
            judge_from(&judging, &row->changes[MEASURE_WALL], LEAST_DELAY_NS * judging.run_share);
        else if (kind == DIFF_BLOCKED)
            choose_blocked(&judging, &row->changes[MEASURE_BLOCKED], comparison->wall[BEFORE].mean);
        else if (kind != DIFF_CPU)
            choose_times(&judging, row, kind == DIFF_FRAMES);
        else if (larger_side(&row->changes[MEASURE_CPU]) >= judging.least_ns)
            judge_from(&judging, &row->changes[MEASURE_CPU], 0);
    }
}

static bool grew_by(const struct change *change, double fraction) {
    return change_difference(change) > fraction * change->sides[BEFORE].mean;
}

// Batching makes fewer and slower calls, so there the total decides.
static bool takes_longer(const struct diff_row *row, double threshold) {
    const struct change *count = &row->changes[MEASURE_COUNT];
    bool is_slower = false, is_faster = false;
    for (enum measure measure = MEASURE_MEAN; measure < MEASURES; measure++) {
        is_slower |= row->changes[measure].verdict == VERDICT_HIGHER;
        is_faster |= row->changes[measure].verdict == VERDICT_LOWER;
    }
    bool is_more = count->verdict == VERDICT_HIGHER && grew_by(count, threshold);
    if ((is_more && is_faster) || (is_slower && count->verdict == VERDICT_LOWER))
        return grew_by(&row->changes[MEASURE_TOTAL], threshold);
    return is_more || is_slower;
}

// What only moved from one function to another is no regression, as after renaming or inlining.
static bool is_net_growth(const struct diff_table *table, const struct diff_row *row,
                          enum measure measure) {
    if (row->changes[measure].verdict != VERDICT_HIGHER)
        return false;
    double net = 0;
    ARRAY_EACH (other, &table->rows) {
        const struct change *change = &other->changes[measure];
        if (other->is_sum == row->is_sum && strcmp(other->pool, row->pool) == 0 &&
            (change->verdict >= VERDICT_LOWER || !diff_row_is_on(other, AFTER)))
            net += change_difference(change);
    }
    return net >= change_difference(&row->changes[measure]) / 2;
}

// Waits that passed for idle in one run and not in the other are no growth.
static double growth_of_waits(const struct diff_table *table, const struct diff_row *row) {
    double growth = 0;
    ARRAY_EACH (place, &table->rows)
        if (!place->is_sum && (row->is_sum || place == row))
            growth += fmax(0, fmin(change_difference(&place->changes[MEASURE_BLOCKED]),
                                   change_difference(&place->changes[MEASURE_TOTAL])));
    return growth;
}

// A program that keeps a pace sleeps away what it saves, and one that ends sooner with more threads
// has more of them waiting.
static bool blocks_longer(const struct comparison *comparison, const struct diff_row *row,
                          double threshold) {
    const struct diff_table *table = &comparison->tables[DIFF_BLOCKED];
    const struct change *own = &row->changes[MEASURE_BLOCKED], *sums = sum_of(table, row)->changes;
    return own->verdict == VERDICT_HIGHER && sums[MEASURE_BLOCKED].verdict == VERDICT_HIGHER &&
           growth_of_waits(table, row) >= change_difference(own) / 2 &&
           change_difference(&sums[MEASURE_TOTAL]) >=
               change_difference(&sums[MEASURE_BLOCKED]) / 2 &&
           comparison->wall[AFTER].mean >= (1 - threshold) * comparison->wall[BEFORE].mean;
}

static bool is_regression(const struct comparison *comparison, const struct diff_row *row,
                          enum diff_kind kind, double threshold) {
    const struct diff_table *table = &comparison->tables[kind];
    if (kind == DIFF_WALL)
        return diff_row_has(row, VERDICT_HIGHER);
    if (kind == DIFF_BLOCKED)
        return blocks_longer(comparison, row, threshold);
    if (kind == DIFF_CPU || kind == DIFF_HEAP || diff_is_of_counter(kind))
        return is_net_growth(table, row, diff_main_measure(kind)) ||
               is_net_growth(table, row, MEASURE_BYTES) || is_net_growth(table, row, MEASURE_PEAK);
    // A new zone may be no more than a new mark.
    return (kind == DIFF_CALLS || diff_row_is_on(row, BEFORE)) && takes_longer(row, threshold);
}

void rules_find_regressions(struct comparison *comparison, enum diff_kind kind,
                            const struct diff_options *options) {
    struct diff_table *table = &comparison->tables[kind];
    ARRAY_EACH (row, &table->rows) {
        row->is_regression = is_regression(comparison, row, kind, options->threshold);
        comparison->regressions += row->is_regression;
        // Some function always has too few samples or waits to tell.
        bool is_detail =
            !row->is_sum && (kind == DIFF_CPU || kind == DIFF_BLOCKED || diff_is_of_counter(kind));
        comparison->inconclusive +=
            !row->is_regression && !is_detail && diff_row_has(row, VERDICT_INCONCLUSIVE);
    }
}
