// Two sets of runs, compared by name. docs/diff.md explains the rules.
#pragma once

#include "base/interner.h"
#include "trace/reader.h"

enum side { BEFORE, AFTER, SIDES };

enum diff_kind {
    DIFF_WALL,
    DIFF_FRAMES,
    DIFF_ZONES,
    DIFF_CALLS,
    DIFF_GPU,
    DIFF_CPU,
    DIFF_INSTRUCTIONS,
    DIFF_EVENTS, // the others that were counted or sampled
    DIFF_BLOCKED,
    DIFF_HEAP,
    DIFF_KINDS
};

enum measure {
    // Amounts, which are 0 in a run that lacks the name.
    MEASURE_COUNT,
    MEASURE_BYTES,
    MEASURE_PEAK,
    MEASURE_CPU,
    MEASURE_WALL,
    MEASURE_BLOCKED,
    MEASURE_TOTAL,
    MEASURE_SELF,
    // Of one occurrence.
    MEASURE_MEAN,
    MEASURE_MEDIAN,
    MEASURE_P99,
    MEASURES
};

enum verdict {
    VERDICT_NONE, // not judged
    VERDICT_SAME,
    VERDICT_INCONCLUSIVE,
    VERDICT_LOWER,
    VERDICT_HIGHER,
};

// One measure over the runs of one side.
struct moments {
    size_t runs;
    double mean, squares; // the latter of the deviations from the mean
    // Sums over the runs, of variances: what sampling alone causes, and a guess at all of it.
    double sampling, guessed;
};

struct change {
    struct moments sides[SIDES];
    double least;  // the smallest difference that matters, or 0 if the measure is not judged
    double error;  // the standard error of the difference
    double margin; // half of its 95% interval
    unsigned freedom;
    enum verdict verdict;
};

struct diff_row {
    const char *name;
    const char *pool; // of allocations; an event's name; or ""
    bool is_sum;      // of the rows of its kind or pool
    bool is_regression;
    struct change changes[MEASURES];
};

struct diff_table {
    size_t runs_with[SIDES]; // that recorded this kind
    bool is_compared;
    ARRAY(struct diff_row) rows; // sums, then regressions, then the largest differences
    struct interner keys;
};

enum diff_unit { DIFF_PER_EITHER, DIFF_PER_RUN, DIFF_PER_FRAME };

struct diff_options {
    double threshold, least_share; // fractions
    enum diff_unit unit;
    unsigned kinds;             // a bit for each that is wanted
    const char *const *ignored; // shell patterns of names
    size_t ignored_count;
};

struct runs {
    struct trace **items;
    size_t count, capacity;
};

struct comparison {
    size_t runs[SIDES];
    struct moments elapsed[SIDES], frames[SIDES];
    struct moments wall[SIDES]; // of a run or a frame, as amounts are
    const char *frame_name;     // of the series that all runs have, or NULL
    bool is_per_frame;          // amounts are of one frame, and not of one run
    bool guesses_noise;         // there are too few runs to measure it
    struct diff_table tables[DIFF_KINDS];
    size_t regressions, inconclusive;
};

// Each side needs a run. The traces must outlast the comparison.
struct comparison comparison_compute(const struct runs sides[SIDES],
                                     const struct diff_options *options);
void comparison_free(struct comparison *comparison);

static inline double change_difference(const struct change *change) {
    return change->sides[AFTER].mean - change->sides[BEFORE].mean;
}

static inline bool diff_is_of_counter(enum diff_kind kind) {
    return kind == DIFF_INSTRUCTIONS || kind == DIFF_EVENTS;
}

// The amount by which rows of that kind are ranked.
static inline enum measure diff_main_measure(enum diff_kind kind) {
    return kind == DIFF_CPU                                ? MEASURE_CPU
           : kind == DIFF_WALL                             ? MEASURE_WALL
           : kind == DIFF_BLOCKED                          ? MEASURE_BLOCKED
           : kind == DIFF_HEAP || diff_is_of_counter(kind) ? MEASURE_COUNT
           : kind == DIFF_FRAMES                           ? MEASURE_TOTAL
                                                           : MEASURE_SELF;
}

static inline bool diff_row_is_on(const struct diff_row *row, enum side side) {
    return row->changes[MEASURE_COUNT].sides[side].mean > 0 ||
           row->changes[MEASURE_CPU].sides[side].mean > 0;
}

// Whether any of its measures has that verdict.
bool diff_row_has(const struct diff_row *row, enum verdict verdict);
