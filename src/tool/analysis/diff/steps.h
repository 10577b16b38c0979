// The steps of a comparison.
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/events/event_profile.h"

static inline void moments_add(struct moments *moments, double value) {
    double deviation = value - moments->mean;
    moments->mean += deviation / (double)++moments->runs;
    moments->squares += deviation * (value - moments->mean);
}

struct run {
    struct trace *trace;
    enum side side;
    struct trace_filter filter;
    double scale;                        // of its amounts
    const struct counted_events *events; // for DIFF_EVENTS: those that every run has
};

// From the start of the first process to the end of the last, without the recorder's own time.
double run_wall_ns(const struct run *run);
// Those of DIFF_EVENTS.
struct counted_events run_comparable_events(const struct trace *trace);
// Whether the run could have something of that kind.
bool run_has_kind(struct trace *trace, enum diff_kind kind);
// Adds the run's figures to the rows of their names.
void run_measure(const struct run *run, enum diff_kind kind, struct diff_table *table);

// With fewer degrees of freedom, noise is guessed at.
enum { LEAST_FREEDOM = 4 };

// Gives a verdict to each change whose `least` is set. Were the sides alike, the chance that any is
// found higher or lower would be `risk`.
void changes_judge(struct diff_table *table, double risk);
