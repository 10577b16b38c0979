#include "analysis/zones/zone_ranking.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

enum { MANY_SITES = 50000 };

struct sums {
    const struct trace *trace;
    enum zone_order order;
    int64_t *sizes;   // by a name's first site, from 1: 0 is for a name without zones
    uint64_t *counts; // likewise, for the mean alone
};

struct ranked_name {
    double size;
    const char *name;
    uint32_t site;
};

static void add_summary(void *context, const struct trace_site_summary *summary) {
    struct sums *sums = context;
    uint32_t site = trace_first_site_named_like(sums->trace, summary->site);
    int64_t *size = &sums->sizes[site];
    *size = max_i64(*size, sums->order == ZONES_BY_MAX ? summary->max_ns + 1 : 1);
    if (sums->order != ZONES_BY_MAX)
        add_capped(size, sums->order == ZONES_BY_TOTAL   ? summary->covered_ns
                         : sums->order == ZONES_BY_COUNT ? (int64_t)summary->count
                         : sums->order == ZONES_BY_MEAN  ? summary->total_ns
                                                         : summary->self_ns);
    if (sums->counts)
        sums->counts[site] += summary->count;
}

static int compare_ranks(const void *first, const void *second) {
    const struct ranked_name *a = first, *b = second;
    return a->size != b->size ? COMPARE(b->size, a->size) : strcmp(a->name, b->name);
}

bool zone_names_are_worth_choosing(const struct trace *trace, size_t most) {
    uint32_t sites = trace_last_id(trace, TRACE_SITES);
    return sites >= MANY_SITES && most && most < sites / 4;
}

size_t zone_names_choose(struct trace *trace, const struct trace_filter *filter,
                         struct zone_choice choice, struct map *chosen) {
    size_t sites = (size_t)trace_last_id(trace, TRACE_SITES) + 1, matches = 0;
    struct sums sums = {trace, choice.order, memory_zeroed(sites, sizeof *sums.sizes),
                        choice.order == ZONES_BY_MEAN ? memory_zeroed(sites, sizeof *sums.counts)
                                                      : NULL};
    trace_summarize_zones(trace, filter, add_summary, &sums);
    // Once it has been cut to `most`, the last of those is the one to beat.
    ARRAY(struct ranked_name) best = {0};
    bool is_cut = false;
    for (uint32_t site = 0; site < sites; site++) {
        struct ranked_name name = {(double)(sums.sizes[site] - 1) /
                                       (double)(sums.counts ? max_u64(sums.counts[site], 1) : 1),
                                   trace_site(trace, site)->name, site};
        if (!sums.sizes[site] || (choice.part && !text_contains(name.name, choice.part)))
            continue;
        matches++;
        if (choice.also && strcmp(name.name, choice.also) == 0)
            map_put(chosen, site, true);
        if (!is_cut || compare_ranks(&name, &best.items[choice.most - 1]) < 0)
            ARRAY_PUSH(&best, name);
        if (best.count > 2 * choice.most) {
            ARRAY_SORT(&best, compare_ranks);
            best.count = choice.most;
            is_cut = true;
        }
    }
    ARRAY_SORT(&best, compare_ranks);
    for (size_t i = 0; i < min_u64(best.count, choice.most); i++)
        map_put(chosen, best.items[i].site, true);
    ARRAY_FREE(&best);
    free(sums.sizes);
    free(sums.counts);
    return matches;
}
