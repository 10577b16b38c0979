#include "analysis/distribution.h"

#include "analysis/sums.h"
#include "base/array.h"
#include "base/histogram.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT_BITS = 52 };
#define COUNT_MASK ((UINT64_C(1) << COUNT_BITS) - 1)
_Static_assert(HISTOGRAM_BUCKETS <= 1 << (64 - COUNT_BITS), "a bucket must fit above its count");

// Searches from `low` on.
static size_t find_bucket(const struct distribution *distribution, uint32_t bucket, size_t low) {
    size_t high = distribution->bucket_count;
    if (low < high && distribution->buckets[low] >> COUNT_BITS >= bucket)
        return low;
    return PARTITION_POINT(i, low, high, distribution->buckets[i] >> COUNT_BITS < bucket);
}

static void insert_bucket(struct distribution *distribution, size_t index, uint32_t bucket) {
    if (distribution->bucket_count == distribution->bucket_capacity) {
        distribution->bucket_capacity = distribution->bucket_capacity * 2 + 3;
        distribution->buckets = memory_resize(distribution->buckets, distribution->bucket_capacity,
                                              sizeof *distribution->buckets);
    }
    uint64_t *place = &distribution->buckets[index];
    memmove(place + 1, place, (distribution->bucket_count++ - index) * sizeof *place);
    *place = (uint64_t)bucket << COUNT_BITS;
}

// Returns where to search for a higher bucket.
static size_t add_to_bucket(struct distribution *distribution, uint32_t bucket, uint64_t count,
                            size_t from) {
    size_t index = find_bucket(distribution, bucket, from);
    if (index == distribution->bucket_count || distribution->buckets[index] >> COUNT_BITS != bucket)
        insert_bucket(distribution, index, bucket);
    distribution->buckets[index] += count & COUNT_MASK;
    return index + 1;
}

static void add_buckets(struct distribution *distribution,
                        const struct trace_site_summary *summary) {
    if (!distribution->bucket_count && distribution->count)
        add_to_bucket(distribution, histogram_bucket((uint64_t)distribution->min_ns),
                      distribution->count, 0);
    size_t from = 0;
    for (size_t i = 0; i < summary->bucket_count; i++)
        from = add_to_bucket(distribution, summary->buckets[i].bucket, summary->buckets[i].count,
                             from);
}

void distribution_add(struct distribution *distribution, const struct trace_site_summary *summary) {
    if (!distribution->count)
        distribution->min_ns = distribution->max_ns = summary->min_ns;
    int64_t min_ns = min_i64(distribution->min_ns, summary->min_ns);
    int64_t max_ns = max_i64(distribution->max_ns, summary->max_ns);
    if (min_ns != max_ns)
        add_buckets(distribution, summary);
    distribution->min_ns = min_ns;
    distribution->max_ns = max_ns;
    distribution->count += summary->count;
    add_capped(&distribution->total_ns, summary->total_ns);
}

size_t distribution_bucket_count(const struct distribution *distribution) {
    return max_u64(distribution->bucket_count, distribution->count > 0);
}

struct duration_count distribution_bucket(const struct distribution *distribution, size_t index) {
    if (!distribution->bucket_count)
        return (struct duration_count){distribution->min_ns, distribution->count};
    uint64_t bucket = distribution->buckets[index];
    int64_t middle = (int64_t)histogram_bucket_middle(bucket >> COUNT_BITS);
    return (struct duration_count){
        max_i64(distribution->min_ns, min_i64(distribution->max_ns, middle)), bucket & COUNT_MASK};
}

// From 1: the first position with at least `percent` of the values at or below it.
static uint64_t nearest_rank(uint64_t count, unsigned percent) {
    return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

static int64_t percentile(const struct distribution *distribution, unsigned percent) {
    uint64_t rank = nearest_rank(distribution->count, percent), seen = 0;
    for (size_t i = 0; i < distribution->bucket_count && rank < distribution->count; i++) {
        struct duration_count bucket = distribution_bucket(distribution, i);
        if ((seen += bucket.count) >= rank)
            return bucket.middle_ns;
    }
    return distribution->max_ns;
}

static int64_t mean(int64_t total_ns, uint64_t count) {
    return count ? (int64_t)(((uint64_t)total_ns + count / 2) / count) : 0;
}

void distribution_add_one(struct distribution *distribution, int64_t dur_ns) {
    struct trace_bucket bucket = {histogram_bucket((uint64_t)dur_ns), 1};
    distribution_add(distribution, &(struct trace_site_summary){.count = 1,
                                                                .total_ns = dur_ns,
                                                                .min_ns = dur_ns,
                                                                .max_ns = dur_ns,
                                                                .buckets = &bucket,
                                                                .bucket_count = 1});
}

struct duration_stats distribution_stats(const struct distribution *distribution) {
    return (struct duration_stats){.count = distribution->count,
                                   .total_ns = distribution->total_ns,
                                   .mean_ns = mean(distribution->total_ns, distribution->count),
                                   .min_ns = distribution->min_ns,
                                   .median_ns = percentile(distribution, 50),
                                   .p90_ns = percentile(distribution, 90),
                                   .p99_ns = percentile(distribution, 99),
                                   .max_ns = distribution->max_ns};
}

struct duration_stats distribution_stats_with_total(const struct distribution *distribution,
                                                    int64_t total_ns) {
    struct duration_stats stats = distribution_stats(distribution);
    stats.total_ns = total_ns;
    return stats;
}

void distribution_free(struct distribution *distribution) {
    free(distribution->buckets);
    *distribution = (struct distribution){0};
}

struct duration_stats duration_stats_of(int64_t *durations, size_t count) {
    if (!count)
        return (struct duration_stats){0};
    qsort(durations, count, sizeof *durations, compare_i64);
    int64_t total_ns = 0;
    for (size_t i = 0; i < count; i++)
        add_capped(&total_ns, durations[i]);
    return (struct duration_stats){.count = count,
                                   .total_ns = total_ns,
                                   .mean_ns = mean(total_ns, count),
                                   .min_ns = durations[0],
                                   .median_ns = durations[nearest_rank(count, 50) - 1],
                                   .p90_ns = durations[nearest_rank(count, 90) - 1],
                                   .p99_ns = durations[nearest_rank(count, 99) - 1],
                                   .max_ns = durations[count - 1]};
}
