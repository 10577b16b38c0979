// What a critical path is made of, indexed, for one slice of time after another. Only a few slices
// are held at once, so a trace may be of any length.
#pragma once

#include "analysis/path/lifetimes.h"
#include "base/bytes.h"
#include "base/interner.h"
#include "trace/time_slices.h"

// A slice also has the waits and wakes of this much time before it.
enum { SLICE_MARGIN_NS = 20000000, KEPT_SLICES = 3 };

// These three start alike, and are sorted by thread and then by time.
struct slice_wait {
    int64_t start_ns;
    uint32_t thread, waker;
    int64_t end_ns;
    uint64_t object, also;
    uint32_t stack, target, cpu;
    uint8_t kind; // enum trace_wait_kind
    bool is_preempted, has_ended, is_call;
};

struct slice_sample {
    int64_t start_ns;
    uint32_t thread, stack;
    int64_t weight_ns;
};

// From then on the thread, or the fiber that it runs, is in that zone.
struct slice_zone {
    int64_t start_ns;
    uint32_t thread, nest; // see struct zone_nest; 0 outside all zones
    size_t order;
};

// The thread waited for the recorder. They are sorted like those.
struct slice_stall {
    int64_t start_ns;
    uint32_t thread;
    int64_t end_ns;
};

// It happened at some moment from its start to its end.
struct slice_wake {
    uint64_t object;
    int64_t start_ns, end_ns;
    uint32_t thread, role; // enum trace_wake_role
};

struct slice_run {
    int64_t start_ns, end_ns;
    uint32_t thread, cpu;
};

struct slice {
    int64_t from_ns, to_ns;
    uint64_t last_use;
    ARRAY(struct slice_wait) waits;
    ARRAY(struct slice_sample) samples;
    ARRAY(struct slice_stall) stalls;
    ARRAY(struct slice_zone) zones;
    ARRAY(struct slice_wake) wakes; // by object and time
    struct map waiters;             // by object: its one waiter, or SEVERAL_WAITERS
    ARRAY(struct slice_run) runs;   // see preemption.c
    bool has_runs;
    struct bytes events; // see replay_events.c
    bool has_events;
};

#define SEVERAL_WAITERS UINT64_MAX

// A zone with those around it.
struct zone_nest {
    uint32_t outer, site;
};

struct slices {
    struct trace *trace;
    bool has_only_waits;
    bool has_hooks; // on libc's blocking calls
    struct time_slices bounds;
    struct slice kept[KEPT_SLICES];
    uint64_t uses;
    struct lifetimes lifetimes;
    ARRAY(struct zone_nest) nests; // the first is blank
    struct map nests_by_key;
    ARRAY(int64_t) lost_switches, lost_calls; // when, in order
    struct interner names;
};

struct slices *slices_open(struct trace *trace, bool has_only_waits);
void slices_close(struct slices *slices);
// Valid until the next call.
struct slice *slice_at(struct slices *slices, int64_t time_ns);

// Whether records of context switches, or of hooks, may be missing in that time.
bool slices_lack_switches(const struct slices *slices, int64_t from_ns, int64_t to_ns);
bool slices_lack_calls(const struct slices *slices, int64_t from_ns, int64_t to_ns);

// The index of the first of a slice's waits, samples or zones that is not earlier than that.
#define SLICE_FIND(array, wanted_thread, time_ns)                                                  \
    PARTITION_POINT(at, 0, (array)->count,                                                         \
                    (array)->items[at].thread != (wanted_thread)                                   \
                        ? (array)->items[at].thread < (wanted_thread)                              \
                        : (array)->items[at].start_ns < (time_ns))

// The thread's last that starts before that time, or NULL.
static inline const struct slice_wait *slice_wait_before(const struct slice *slice, uint32_t thread,
                                                         int64_t time_ns) {
    size_t next = SLICE_FIND(&slice->waits, thread, time_ns);
    return next && slice->waits.items[next - 1].thread == thread ? &slice->waits.items[next - 1]
                                                                 : NULL;
}

static inline uint32_t slice_nest_at(const struct slice *slice, uint32_t thread, int64_t time_ns) {
    size_t next = SLICE_FIND(&slice->zones, thread, time_ns + 1);
    return next && slice->zones.items[next - 1].thread == thread ? slice->zones.items[next - 1].nest
                                                                 : 0;
}

static inline bool slice_has_stall_at(const struct slice *slice, uint32_t thread, int64_t time_ns) {
    size_t next = SLICE_FIND(&slice->stalls, thread, time_ns + 1);
    return next && slice->stalls.items[next - 1].thread == thread &&
           slice->stalls.items[next - 1].end_ns > time_ns;
}

// Whether samples account for much of that time.
bool slice_shows_running(const struct slice *slice, uint32_t thread, int64_t from_ns,
                         int64_t to_ns);
void slice_load_zones(struct slices *slices, struct slice *slice);
