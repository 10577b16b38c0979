// Library calls by function, and GPU zones by name.
#pragma once

#include "analysis/distribution.h"
#include "analysis/sums.h"
#include "base/array.h"

// Durations are those of whole events. The sums have only what lies within the range, and count an
// event inside another of the same name once.
struct call_stat {
    const char *name;
    uint32_t context, kind, device; // of GPU zones
    struct distribution durations;
    int64_t total_ns;
    int64_t self_ns;     // of calls: without the calls that they made
    uint64_t unfinished; // calls that did not return
    struct trace_event longest;
};

struct call_stats {
    ARRAY(struct call_stat) rows; // the most time first
    uint64_t count;
    int64_t self_ns;
};

// Of those that touch the filter's range.
struct call_stats call_stats_compute(struct trace *trace, const struct trace_filter *filter);
// The same, while `watch`, unless it is NULL, is shown all calls of the filter's threads, last
// first.
typedef void call_watcher(void *context, const struct trace *trace, const struct trace_call *call);
struct call_stats call_stats_compute_watched(struct trace *trace, const struct trace_filter *filter,
                                             call_watcher *watch, void *context);
struct call_stats gpu_stats_compute(struct trace *trace, const struct trace_filter *filter);
void call_stats_free(struct call_stats *stats);

static inline int64_t call_self_ns(const struct trace_call *call) {
    return call->inner_ns >= 0 && call->inner_ns < call->dur_ns ? call->dur_ns - call->inner_ns : 0;
}

// Only if it `has_submit`.
static inline int64_t gpu_zone_submit_ns(const struct trace_gpu_zone *zone) {
    return zone->time_ns - (zone->queued_ns < 0 ? -capped_duration(-(zone->queued_ns + 1)) - 1
                                                : capped_duration(zone->queued_ns));
}

static inline const char *gpu_api_name(uint32_t api) {
    static const char *const names[] = {
        [TRACE_GPU_OPENGL] = "OpenGL", [TRACE_GPU_VULKAN] = "Vulkan"};
    return api < COUNT_OF(names) ? names[api] : "";
}

static inline const char *gpu_kind_name(uint32_t kind) {
    static const char *const names[] = {
        [TRACE_GPU_FRAME] = "frame",      [TRACE_GPU_GROUP] = "group",   [TRACE_GPU_DRAW] = "draw",
        [TRACE_GPU_MARKED] = "zone",      [TRACE_GPU_SUBMIT] = "submit", [TRACE_GPU_PASS] = "pass",
        [TRACE_GPU_DISPATCH] = "dispatch"};
    return kind < COUNT_OF(names) ? names[kind] : "";
}
