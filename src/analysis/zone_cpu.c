// Gives each sample to the innermost zone that was open on its thread.
#include "analysis/cpu_profile.h"

#include "analysis/numbering.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zones.h"

// Zones come as they end, so the samples up to a zone's end that no child has claimed form a stack,
// whose top belongs to that zone. The stack reuses the places of the samples already passed.
struct thread_samples {
    ARRAY(struct trace_sample) all;
    size_t passed, unclaimed;
};

struct attribution {
    struct cpu_profile *profile;
    struct zone_cpus zones;
    struct map numbers, weights_by_function;
};

static void claim(struct attribution *attribution, const char *name,
                  const struct trace_sample *sample) {
    uint32_t number = number_name(&attribution->numbers, name);
    ARRAY_EXTEND(&attribution->zones, (size_t)number + 1);
    struct zone_cpu *zone = &attribution->zones.items[number];
    zone->name = name;
    cost_add(&zone->cost, (struct cost){sample->weight_ns, 1});

    uint32_t function = call_tree_leaf(&attribution->profile->calls, sample->stack);
    uint64_t key = map_pair_key(number, function);
    int64_t weight_ns = max_i64(1, sample->weight_ns);
    add_capped(&weight_ns, (int64_t)map_get(&attribution->weights_by_function, key));
    map_put(&attribution->weights_by_function, key, (uint64_t)weight_ns);
    if (weight_ns > zone->hottest_ns) {
        zone->hottest_ns = weight_ns;
        zone->hottest_function = function;
    }
}

static void pass_samples_before(struct thread_samples *thread, int64_t time_ns) {
    struct trace_sample *samples = thread->all.items;
    while (thread->passed < thread->all.count && samples[thread->passed].time_ns < time_ns)
        samples[thread->unclaimed++] = samples[thread->passed++];
}

static void claim_since(struct attribution *attribution, struct thread_samples *thread,
                        int64_t start_ns, const struct trace_zone *zone) {
    const struct trace *trace = attribution->profile->calls.trace;
    while (thread->unclaimed && thread->all.items[thread->unclaimed - 1].time_ns >= start_ns)
        claim(attribution, zone ? trace_site(trace, zone->site)->name : NULL,
              &thread->all.items[--thread->unclaimed]);
}

static int compare_zones(const void *first, const void *second) {
    const struct zone_cpu *a = first, *b = second;
    int by_weight = COMPARE(b->cost.weight, a->cost.weight);
    return by_weight ? by_weight : compare_names(a->name, b->name);
}

struct zone_cpus zone_cpus_compute(struct trace *trace, const struct trace_filter *filter,
                                   struct cpu_profile *profile) {
    size_t thread_count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct thread_samples *threads = memory_zeroed(thread_count, sizeof *threads);
    struct attribution attribution = {.profile = profile};

    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
        ARRAY_PUSH(&threads[sample->thread].all, *sample);
    trace_rows_close(rows);

    struct trace_zones *zones = trace_zones_open_overlapping(trace, filter);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        pass_samples_before(&threads[zone->thread], zone->start_ns + zone->dur_ns);
        claim_since(&attribution, &threads[zone->thread], zone->start_ns, zone);
    }
    trace_zones_close(zones);

    for (struct thread_samples *thread = threads; thread < threads + thread_count; thread++) {
        pass_samples_before(thread, INT64_MAX);
        claim_since(&attribution, thread, INT64_MIN, NULL);
        ARRAY_FREE(&thread->all);
    }
    free(threads);
    map_free(&attribution.numbers);
    map_free(&attribution.weights_by_function);
    ARRAY_SORT(&attribution.zones, compare_zones);
    return attribution.zones;
}
