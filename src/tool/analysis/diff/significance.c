// Tells changes from noise, with Student's t-test on the runs' figures.
#include "analysis/diff/steps.h"

#include <math.h>

enum {
    MOST_FREEDOM = 60, // more would change little
    FEWEST_PEERS = 4,
    BISECTIONS = 40,
};
#define INTERVAL_RISK 0.05
#define ROUNDING 1e-9

// The chance of a t further from 0 than this one. For whole degrees of freedom it is a finite sum.
static double student_tail(double t, unsigned freedom) {
    double angle = atan(fabs(t) / sqrt(freedom)), cosine = cos(angle), sum = 0;
    bool is_odd = freedom % 2;
    double term = is_odd ? cosine : 1;
    for (unsigned power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return 1 - (is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

static double student_limit(double tail, unsigned freedom) {
    double low = 0, high = 100;
    for (int i = 0; i < BISECTIONS; i++)
        *(student_tail((low + high) / 2, freedom) > tail ? &low : &high) = (low + high) / 2;
    return high;
}

// That noise alone makes a difference of this size.
static double chance_of(double difference, const struct change *change) {
    return change->error > 0 ? student_tail(difference / change->error, change->freedom) : 0;
}

static unsigned freedom_of(const struct change *change) {
    return (unsigned)(change->sides[BEFORE].runs + change->sides[AFTER].runs - 2);
}

// Of one run, from both sides.
static double variance_of(const struct change *change) {
    return (change->sides[BEFORE].squares + change->sides[AFTER].squares) /
           fmax(freedom_of(change), 1);
}

static double squared_size(const struct change *change) {
    return pow((change->sides[BEFORE].mean + change->sides[AFTER].mean) / 2, 2);
}

// What the other rows say of a row's relative variance, and as how many runs that counts.
struct prior {
    double variance, freedom;
};

static bool has_measured_noise(const struct change *change) {
    return change->least && freedom_of(change) >= LEAST_FREEDOM &&
           variance_of(change) > squared_size(change) * ROUNDING;
}

// A few runs say little about a variance. But if the rows' estimates differ no more than chance
// would have them, the rows are about equally noisy and can vouch for each other. The logarithm of
// an estimate from n degrees of freedom has a variance near 2 / (n - 1), and is low by about 1 / n.
static struct prior prior_of(const struct diff_table *table, enum measure measure) {
    struct moments logs = {0};
    double by_chance = 0;
    ARRAY_EACH (row, &table->rows) {
        const struct change *change = &row->changes[measure];
        if (!has_measured_noise(change))
            continue;
        moments_add(&logs,
                    log(variance_of(change) / squared_size(change)) + 1.0 / freedom_of(change));
        by_chance += 2.0 / (freedom_of(change) - 1);
    }
    double peers = (double)logs.runs;
    if (peers < FEWEST_PEERS)
        return (struct prior){0, 0};
    double excess = logs.squares / (peers - 1) - by_chance / peers;
    double freedom = fmin(1 + 2 / fmax(excess, ROUNDING), fmin(2 * peers, MOST_FREEDOM / 2.0));
    return (struct prior){exp(logs.mean - 1 / freedom), freedom};
}

static void estimate_error(struct change *change, struct prior prior) {
    double variance = variance_of(change), freedom = freedom_of(change), sum = 0;
    bool is_guess = freedom < LEAST_FREEDOM;
    // Other rows never make one look steadier than it was.
    if (has_measured_noise(change)) {
        double expected = prior.variance * squared_size(change);
        variance = fmax(variance, (variance * freedom + expected * prior.freedom) /
                                      (freedom + prior.freedom));
        freedom += prior.freedom;
    }
    for (const struct moments *side = change->sides; side < change->sides + SIDES; side++) {
        double runs = (double)side->runs;
        sum += fmax(variance, (side->sampling + (is_guess ? side->guessed : 0)) / runs) / runs;
    }
    change->error = sum > squared_size(change) * ROUNDING * ROUNDING ? sqrt(sum) : 0;
    change->freedom = is_guess ? MOST_FREEDOM : (unsigned)fmin(freedom, MOST_FREEDOM);
}

// The risk is shared among the rows, each with its noisiest measure. One that is too steady to
// change by enough needs less than its share, which leaves more for the others.
static double risk_of_each(const struct diff_table *table, double risk) {
    ARRAY(double) needs = {0};
    ARRAY_EACH (row, &table->rows) {
        double need = 0;
        for (const struct change *change = row->changes; change < row->changes + MEASURES; change++)
            need = change->least ? fmax(need, chance_of(change->least, change)) : need;
        ARRAY_PUSH(&needs, need);
    }
    double low = 0, high = risk;
    for (int i = 0; i < BISECTIONS; i++) {
        double share = (low + high) / 2, spent = 0;
        ARRAY_EACH (need, &needs)
            spent += fmin(*need, share);
        *(spent > risk ? &high : &low) = share;
    }
    ARRAY_FREE(&needs);
    return high;
}

static enum verdict verdict_of(const struct change *change, double risk) {
    double difference = change_difference(change);
    if (fabs(difference) > change->least && chance_of(difference, change) < risk)
        return difference > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
    return fabs(difference) + change->margin <= change->least ? VERDICT_SAME : VERDICT_INCONCLUSIVE;
}

void changes_judge(struct diff_table *table, double risk) {
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct prior prior = prior_of(table, measure);
        ARRAY_EACH (row, &table->rows)
            if (row->changes[measure].least)
                estimate_error(&row->changes[measure], prior);
    }
    risk = risk_of_each(table, risk);
    double limits[MOST_FREEDOM + 1] = {0};
    ARRAY_EACH (row, &table->rows) {
        for (struct change *change = row->changes; change < row->changes + MEASURES; change++) {
            if (!change->least)
                continue;
            if (!limits[change->freedom])
                limits[change->freedom] = student_limit(INTERVAL_RISK, change->freedom);
            change->margin = change->error * limits[change->freedom];
            change->verdict = verdict_of(change, risk);
        }
    }
}
