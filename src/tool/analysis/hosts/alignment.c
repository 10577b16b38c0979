#include "analysis/hosts/alignment.h"

#include "analysis/hosts/delays.h"
#include "analysis/start_time.h"
#include "base/array.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>

#define LATEST_NS (INT64_C(1) << 61)
#define FURTHEST_NS (INT64_C(1) << 58)

static int64_t within(int64_t ns, int64_t limit) {
    return max_i64(min_i64(ns, limit), -limit);
}

static struct trace_host host_of(const struct merge_part *part) {
    struct trace_host host =
        *(const struct trace_host *)trace_definition(part->trace, TRACE_HOSTS, 1);
    if (!host.id)
        host = (struct trace_host){
            .name = part->name, .boot_id = "", .wall_ns = start_wall_ns(part->trace)};
    host.wall_ns = within(host.wall_ns, LATEST_NS);
    host.monotonic_ns = within(host.monotonic_ns, LATEST_NS);
    host.aligned_by = host.wall_ns ? "wall clock" : "start";
    return host;
}

static int compare_parts(const void *first, const void *second) {
    const struct merge_part *a = first, *b = second;
    return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->start_ns, b->start_ns);
}

// For now a part's start counts from the first wall clock's reading, and each host has the readings
// of its first part.
static size_t group_by_boot(struct merge_part *parts, size_t count, struct trace_host *hosts,
                            int64_t *origin_ns) {
    size_t host_count = 0;
    for (struct merge_part *part = parts; part < parts + count; part++) {
        struct trace_host own = host_of(part);
        *origin_ns = *origin_ns ? *origin_ns : own.wall_ns;
        for (part->host = 0;
             part->host < host_count &&
             !(*own.boot_id && strcmp(own.boot_id, hosts[part->host].boot_id) == 0);)
            part->host++;
        if (part->host == host_count)
            hosts[host_count++] = own;
        if (part->host + 1 == host_count && !hosts->wall_ns && own.wall_ns == *origin_ns)
            hosts[part->host].aligned_by = "start"; // as the reference has no clock
        const struct trace_host *first = &hosts[part->host];
        part->start_ns = within((own.wall_ns ? first->wall_ns - *origin_ns : 0) +
                                    within(own.monotonic_ns - first->monotonic_ns, FURTHEST_NS),
                                FURTHEST_NS);
    }
    return host_count;
}

// Clocks that drift can make a round trip seem to take less than no time. Both ways then give
// alike.
static void allow_for_drift(struct delays *delays, double *slack_ns) {
    for (size_t a = 0; a < delays->hosts; a++) {
        *delay_between(delays, a, a) = 0;
        for (size_t b = 0; b < a; b++) {
            double lack_ns =
                fmax(-(*delay_between(delays, a, b) + *delay_between(delays, b, a)) / 2, 0);
            *delay_between(delays, a, b) += lack_ns;
            *delay_between(delays, b, a) += lack_ns;
            slack_ns[a] = fmax(slack_ns[a], lack_ns);
        }
    }
}

// Floyd and Warshall's: a bound may come by way of other hosts.
static void find_shortest(struct delays *delays) {
    for (size_t by = 0; by < delays->hosts; by++)
        for (size_t from = 0; from < delays->hosts; from++)
            for (size_t to = 0;
                 from != by && isfinite(*delay_between(delays, from, by)) && to < delays->hosts;
                 to++)
                if (to != by && to != from)
                    *delay_between(delays, from, to) =
                        fmin(*delay_between(delays, from, to),
                             *delay_between(delays, from, by) + *delay_between(delays, by, to));
}

// Each host in turn takes the middle of what the earlier ones leave it.
static void correct(const struct delays *delays, struct trace_host *hosts, const double *slack_ns) {
    for (size_t host = 1; host < delays->hosts; host++) {
        double least = -INFINITY, most = INFINITY;
        for (size_t other = 0; other < host; other++) {
            least = fmax(least,
                         (double)hosts[other].correction_ns - *delay_between(delays, other, host));
            most = fmin(most,
                        (double)hosts[other].correction_ns + *delay_between(delays, host, other));
        }
        bool is_enclosed = isfinite(least) && isfinite(most);
        double correction = is_enclosed ? (least + most) / 2 : fmax(least, fmin(most, 0));
        hosts[host].correction_ns = llround(fmax(fmin(correction, FURTHEST_NS), -FURTHEST_NS));
        if (is_enclosed)
            hosts[host].uncertainty_ns =
                llround(fmin(fmax(fabs(most - least) / 2 + slack_ns[host], 1), FURTHEST_NS));
        if (isfinite(least) || isfinite(most))
            hosts[host].aligned_by = !is_enclosed ? "messages one way"
                                     : slack_ns[host] > 0 || least > most + 1
                                         ? "messages, with drift"
                                         : "messages";
    }
}

struct trace_host *parts_align(struct merge_part *parts, size_t count, size_t *host_count) {
    struct trace_host *hosts = memory_zeroed(count, sizeof *hosts);
    int64_t origin_ns = 0, first_ns = INT64_MAX;
    struct delays delays = {.hosts = *host_count = group_by_boot(parts, count, hosts, &origin_ns)};
    double *slack_ns = memory_zeroed(delays.hosts, sizeof *slack_ns);
    delays.least_ns = memory_zeroed(delays.hosts * delays.hosts, sizeof *delays.least_ns);
    for (size_t i = 0; i < delays.hosts * delays.hosts; i++)
        delays.least_ns[i] = INFINITY;
    if (delays.hosts > 1) {
        delays_add_connections(&delays, parts, count);
        delays_add_flows(&delays, parts, count);
    }
    allow_for_drift(&delays, slack_ns);
    find_shortest(&delays);
    correct(&delays, hosts, slack_ns);
    free(delays.least_ns);
    free(slack_ns);
    for (size_t i = 0; i < count; i++)
        first_ns = min_i64(first_ns, parts[i].start_ns += hosts[parts[i].host].correction_ns);
    for (size_t i = count; i--;)
        parts[i].start_ns -= first_ns;
    for (size_t i = 0; i < *host_count; i++) {
        struct trace_host *host = &hosts[i];
        int64_t later_ns =
            host->wall_ns ? host->wall_ns - origin_ns + host->correction_ns - first_ns : 0;
        host->wall_ns -= later_ns;
        host->monotonic_ns -= *host->boot_id ? later_ns : 0;
        host->id = (uint32_t)i + 1;
    }
    hosts->aligned_by = "reference";
    qsort(parts, count, sizeof *parts, compare_parts);
    return hosts;
}
