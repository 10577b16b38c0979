#include "analysis/cpu/zone_cpu.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/numbering.h"
#include "base/numbers.h"
#include "trace/zones.h"

struct attribution {
    struct cpu_profile *profile;
    struct trace_zone_finder *finder;
    struct zone_cpus zones;
    struct map numbers, weights_by_function;
};

static void claim(void *context, const struct cpu_time *time) {
    struct attribution *attribution = context;
    const struct trace_sample *sample = &time->sample;
    if (time->source != CPU_SAMPLED) // it has no moment at which to look for a zone
        return;
    uint32_t site = trace_zone_finder_site(attribution->finder, sample->thread, sample->time_ns);
    const char *name = site ? trace_site(attribution->profile->calls.trace, site)->name : NULL;
    uint32_t number = number_name(&attribution->numbers, name);
    ARRAY_EXTEND(&attribution->zones, (size_t)number + 1);
    struct zone_cpu *zone = &attribution->zones.items[number];
    zone->name = name;
    cost_add(&zone->cost, time->cost);

    uint32_t function = call_tree_leaf(&attribution->profile->calls, sample->stack);
    int64_t weight_ns =
        add_capped_by_key(&attribution->weights_by_function, map_pair_key(number, function),
                          max_i64(1, time->cost.weight));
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
    struct attribution attribution = {.profile = profile,
                                      .finder = trace_zone_finder_open(trace, filter)};
    cpu_time_walk(trace, filter, claim, &attribution);
    trace_zone_finder_close(attribution.finder);
    map_free(&attribution.numbers);
    map_free(&attribution.weights_by_function);
    ARRAY_SORT(&attribution.zones, compare_zones);
    return attribution.zones;
}
