#include "analysis/cpu/zone_cpu.h"

#include "analysis/numbering.h"
#include "base/numbers.h"
#include "trace/zones.h"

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
    int64_t weight_ns =
        add_capped_by_key(&attribution->weights_by_function, map_pair_key(number, function),
                          max_i64(1, sample->weight_ns));
    if (weight_ns > zone->hottest_ns) {
        zone->hottest_ns = weight_ns;
        zone->hottest_function = function;
    }
}

static int compare_zones(const void *first, const void *second) {
    const struct zone_cpu *a = first, *b = second;
    int by_weight = COMPARE(b->cost.weight, a->cost.weight);
    return by_weight ? by_weight : compare_names(a->name, b->name);
}

struct zone_cpus zone_cpus_compute(struct trace *trace, const struct trace_filter *filter,
                                   struct cpu_profile *profile) {
    struct attribution attribution = {.profile = profile};
    struct trace_zone_finder *finder = trace_zone_finder_open(trace, filter);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));) {
        uint32_t site = trace_zone_finder_site(finder, sample->thread, sample->time_ns);
        claim(&attribution, site ? trace_site(trace, site)->name : NULL, sample);
    }
    trace_rows_close(rows);
    trace_zone_finder_close(finder);
    map_free(&attribution.numbers);
    map_free(&attribution.weights_by_function);
    ARRAY_SORT(&attribution.zones, compare_zones);
    return attribution.zones;
}
