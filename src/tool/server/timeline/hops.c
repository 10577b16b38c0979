#include "server/timeline/hops.h"

uint32_t flow_at(const struct flows *flows, uint32_t track, int64_t time_ns) {
    ARRAY_EACH (step, flows)
        if (step->time_ns == time_ns && flow_step_track(step) == track)
            return step->flow;
    return 0;
}

// Of one flow, or with 0 of all. Returns whether they fit.
static bool collect(struct hops *hops, const struct flows *flows, const struct trace_filter *range,
                    uint32_t flow, size_t most) {
    hops->count = 0;
    ARRAY_EACH (step, flows) {
        if (!step->step || (flow && step->flow != flow) || step->time_ns < range->from_ns ||
            step[-1].time_ns >= range->to_ns)
            continue;
        if (hops->count == most)
            return false;
        ARRAY_PUSH(hops, (struct hop){step});
    }
    return true;
}

struct hops hops_in(const struct flows *flows, const struct trace_filter *range, uint32_t chosen,
                    size_t most) {
    struct hops hops = {0};
    if (collect(&hops, flows, range, 0, most))
        return hops;
    hops.count = 0;
    if (chosen)
        collect(&hops, flows, range, chosen, most);
    return hops;
}
