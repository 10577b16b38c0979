// Durations, summed up in memory that follows their variety and not their number.
// Zero-initialised it is empty.
#pragma once

#include "trace/zones.h"

struct distribution {
    uint64_t count;
    int64_t total_ns, min_ns, max_ns;
    // Ascending, each a bucket of base/histogram.h above its count. There are none while all
    // durations are equal, which keeps a million names that occur once cheap.
    uint64_t *buckets;
    uint32_t bucket_count, bucket_capacity;
};

// Count, total, min and max are exact.
struct duration_stats {
    uint64_t count;
    int64_t total_ns, mean_ns, min_ns, median_ns, p90_ns, p99_ns, max_ns;
};

void distribution_add(struct distribution *distribution, const struct trace_site_summary *summary);
void distribution_add_one(struct distribution *distribution, int64_t dur_ns);
// Percentiles are by nearest rank, and within 1%.
struct duration_stats distribution_stats(const struct distribution *distribution);
// The same with another total, such as the part within a range. The mean stays that of the whole.
struct duration_stats distribution_stats_with_total(const struct distribution *distribution,
                                                    int64_t total_ns);

struct duration_count {
    int64_t middle_ns;
    uint64_t count;
};

// The histogram: the buckets that have durations, ascending.
size_t distribution_bucket_count(const struct distribution *distribution);
struct duration_count distribution_bucket(const struct distribution *distribution, size_t index);
void distribution_free(struct distribution *distribution);

// The same figures, all exact, of durations that are at hand. Sorts them.
struct duration_stats duration_stats_of(int64_t *durations, size_t count);
