#include "analysis/waits/wait_sites.h"

#include "base/memory.h"
#include "trace/fiber_runs.h"

struct claim {
    uint32_t site;
    uint32_t run; // if not 0, so many waits from this one on are claimed
};

struct wait_sites {
    size_t *first_claim; // by thread
    struct claim *claims;
};

// Children come before their parent, which gets the waits that they left. A wait goes by its start,
// since a thread can open or close no zone until it ends.
static void claim_waits(struct claim *claims, const struct thread_waits *waits,
                        const struct trace_zone *zone) {
    size_t first = thread_waits_before(waits, zone->start_ns);
    size_t end = thread_waits_before(waits, zone->start_ns + zone->dur_ns), next = first;
    for (; next < end; next += claims[next].run) {
        if (!claims[next].run)
            claims[next] = (struct claim){zone->site, 1};
    }
    if (first < end)
        claims[first].run = (uint32_t)(next - first);
}

// A wait inside a fiber belongs to that fiber's zone.
static void claim_for_fibers(struct wait_sites *sites, struct wait_index *index) {
    struct fiber_runs runs = fiber_runs_in_order_of_time(index->trace);
    if (!runs.count)
        return;
    struct trace_zone_finder *finder = trace_zone_finder_open(index->trace, &TRACE_EVERYTHING);
    ARRAY_EACH (run, &runs) {
        const struct thread_waits *waits = &index->threads[run->thread];
        size_t end = thread_waits_before(waits, run->time_ns + run->dur_ns);
        for (size_t i = thread_waits_before(waits, run->time_ns); i < end; i++)
            sites->claims[sites->first_claim[run->thread] + i].site =
                trace_zone_finder_site(finder, run->thread, waits->all.items[i].start_ns);
    }
    trace_zone_finder_close(finder);
    ARRAY_FREE(&runs);
}

// On a busy machine nearly every block has a preemption, and few have a blocking wait.
static bool may_have_blocked(void *index, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    return !thread || wait_index_between(index, thread, from_ns, to_ns).blocked_ns;
}

struct wait_sites *wait_sites_find(struct wait_index *index) {
    size_t thread_count = (size_t)trace_last_id(index->trace, TRACE_THREADS) + 1, total = 0;
    struct wait_sites *sites = memory_zeroed(1, sizeof *sites);
    sites->first_claim = memory_zeroed(thread_count, sizeof *sites->first_claim);
    for (size_t thread = 0; thread < thread_count; thread++) {
        sites->first_claim[thread] = total;
        total += index->threads[thread].all.count;
    }
    sites->claims = memory_zeroed(total, sizeof *sites->claims);

    struct trace_zones *zones = trace_zones_open_overlapping(index->trace, &index->filter);
    trace_zones_skip_unless(zones, may_have_blocked, index);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        if (may_have_blocked(index, zone->thread, zone->start_ns, zone->start_ns + zone->dur_ns))
            claim_waits(sites->claims + sites->first_claim[zone->thread],
                        &index->threads[zone->thread], zone);
    }
    trace_zones_close(zones);
    claim_for_fibers(sites, index);
    return sites;
}

uint32_t wait_sites_get(const struct wait_sites *sites, uint32_t thread, size_t number) {
    return sites->claims[sites->first_claim[thread] + number].site;
}

void wait_sites_free(struct wait_sites *sites) {
    free(sites->first_claim);
    free(sites->claims);
    free(sites);
}
