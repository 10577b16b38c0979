// Statistics of zones by name, from the trace's summaries.
#pragma once

#include "analysis/distribution.h"
#include "analysis/waits/wait_index.h"
#include "base/array.h"

// Durations are those of whole zones. The sums have only what lies within the range, and count a
// zone inside another of the same name once.
struct zone_stat {
    const char *name;
    struct distribution durations;
    int64_t total_ns, self_ns;
    int64_t stalled_ns;     // the part of `self_ns` spent waiting for the recorder
    struct off_cpu off_cpu; // the part of the total that was not spent running
    int64_t longest_start_ns;
    uint32_t longest_thread, longest_site;
};

struct zone_stats {
    ARRAY(struct zone_stat) names;
    size_t name_count; // of those that match, with those that were left out
    uint64_t count;
    int64_t self_ns; // of all, which is the time that threads spent inside zones
};

// The last is for the report of files and sockets, which shares the option.
enum zone_order {
    ZONES_BY_SELF,
    ZONES_BY_TOTAL,
    ZONES_BY_COUNT,
    ZONES_BY_MEAN,
    ZONES_BY_MAX,
    ZONES_BY_BYTES
};

// Which names are wanted. A program may make millions.
struct zone_choice {
    enum zone_order order;
    size_t most;
    const char *part; // that they must contain, or NULL
    const char *also; // one that is wanted even if it is small, or NULL
};

// Of the zones that touch the filter's range, largest first. There may be more than `most`.
struct zone_stats zone_stats_compute(struct trace *trace, const struct trace_filter *filter,
                                     struct zone_choice choice);
// The same without `off_cpu`, for which most blocks would have to be decoded.
struct zone_stats zone_stats_summarize(struct trace *trace, const struct trace_filter *filter,
                                       struct zone_choice choice);
void zone_stats_free(struct zone_stats *stats);
