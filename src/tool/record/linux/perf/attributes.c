#include "record/linux/perf/attributes.h"

#include "base/numbers.h"
#include "record/linux/perf/records.h"
#include "record/linux/perf/settings.h"

#include <time.h>

enum {
    FEWEST_STACKS_IN_RING = 8,
    WAKEUPS_PER_RING = 4, // of the reader, in the time that a ring takes to fill
    VISITS_PER_RING = 3,
    FORMAT_LOST = 1 << 4, // PERF_FORMAT_LOST, which headers before Linux 6.0 lack
};

uint32_t plan_stack_bytes(const struct event_plan *plan, enum ring_kind kind) {
    static const uint32_t most[RING_KINDS] = {[RING_SAMPLES] = FULL_SAMPLE_STACK_BYTES,
                                              [RING_WAIT_STACKS] = FULL_WAIT_STACK_BYTES,
                                              [RING_FAULTS] = FULL_FAULT_STACK_BYTES};
    if (kind == RING_SAMPLES && *plan->named->sampled.name) // those may come in bursts
        return min_u64(FULL_WAIT_STACK_BYTES, plan->ring_bytes[kind] / FEWEST_STACKS_IN_RING);
    return min_u64(most[kind], plan->ring_bytes[kind] / FEWEST_STACKS_IN_RING);
}

// The ring is to last a thread that does nothing else for some milliseconds. Primes do not keep
// step with a loop.
static uint32_t fault_period(uint64_t stacks) {
    return stacks >= 512 ? 31 : stacks >= 256 ? 61 : stacks >= 128 ? 127 : 251;
}

uint32_t plan_fault_period(const struct event_plan *plan) {
    return fault_period(plan->ring_bytes[RING_FAULTS] / FULL_FAULT_STACK_BYTES);
}

// The kernel adjusts a period only at a tick, which suits no event that comes in bursts.
uint64_t plan_event_period(const struct event_plan *plan, const struct ring *ring) {
    const struct event_code *event = &ring->event;
    bool is_software = event->type == PERF_TYPE_SOFTWARE;
    if (event_is_of_processor(event) ||
        (is_software && event->config[0] <= PERF_COUNT_SW_TASK_CLOCK))
        return 0;
    bool is_fault = event->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
                    event->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MIN;
    return ring->kind == RING_SAMPLES && is_software && is_fault
               ? fault_period(plan->ring_bytes[RING_SAMPLES] / plan_stack_bytes(plan, RING_SAMPLES))
               : 1;
}

// Waking the reader costs the program two interrupts. Samples come at a known rate, and need none
// if the reader's own visits keep their ring far from full.
static uint32_t watermark_of(const struct event_plan *plan, enum ring_kind kind) {
    uint64_t bytes = plan->ring_bytes[kind];
    bool fills_slowly = kind == RING_SAMPLES && !*plan->named->sampled.name &&
                        bytes / plan_stack_bytes(plan, kind) * plan->period_ns >
                            VISITS_PER_RING * (uint64_t)plan_longest_pause_ns(plan);
    return fills_slowly ? bytes : bytes / WAKEUPS_PER_RING;
}

static struct perf_event_attr common_attributes(const struct event_plan *plan,
                                                enum ring_kind kind) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .sample_type = RECORD_ORIGIN_FIELDS,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING |
                                                   (plan->counts_lost ? FORMAT_LOST : 0),
                                    .disabled = 1,
                                    .enable_on_exec = !plan->is_cpu_wide,
                                    .inherit = !plan->is_cpu_wide,
                                    .exclude_kernel = !plan->samples_kernel,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC_RAW,
                                    .watermark = 1,
                                    .wakeup_watermark = watermark_of(plan, kind)};
}

static void ask_for_tasks(struct perf_event_attr *attributes, const struct event_plan *plan) {
    attributes->config = PERF_COUNT_SW_DUMMY;
    attributes->task = attributes->comm = attributes->comm_exec = 1;
    attributes->mmap = attributes->mmap2 = 1;
    attributes->build_id = plan->has_build_ids;
    attributes->context_switch = 1;
}

static void ask_for_stacks(struct perf_event_attr *attributes, uint32_t stack_bytes) {
    attributes->sample_type = RECORD_STACK_FIELDS;
    attributes->exclude_callchain_user = 1;
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    attributes->sample_regs_user = ARCH_PERF_REGISTER_MASK;
    attributes->sample_stack_user = stack_bytes;
}

static void ask_for_tracepoint(struct perf_event_attr *attributes, uint64_t id) {
    attributes->type = PERF_TYPE_TRACEPOINT;
    attributes->config = id;
    attributes->sample_period = 1;
    attributes->sample_type |= PERF_SAMPLE_RAW;
}

// With a fixed period, asking for it would make the kernel sample each of its own events.
static void ask_for_event(struct perf_event_attr *attributes, const struct event_plan *plan,
                          const struct event_code *event) {
    attributes->type = event->type;
    attributes->config = event->config[0];
    attributes->config1 = event->config[1];
    attributes->config2 = event->config[2];
    attributes->precise_ip = event->precision & 3;
    attributes->exclude_hv = attributes->exclude_kernel; // some processors can exclude nothing
    attributes->freq = !event->period;
    attributes->sample_period =
        event->period ? event->period
                      : min_u64((uint64_t)(NS_PER_S / plan->period_ns), settings_highest_rate());
    attributes->sample_type |= event->period ? 0 : PERF_SAMPLE_PERIOD;
}

struct perf_event_attr plan_ring_attributes(const struct event_plan *plan,
                                            const struct ring *ring) {
    enum ring_kind kind = ring->kind;
    struct perf_event_attr attributes = common_attributes(plan, kind);
    if (kind == RING_TASKS) {
        ask_for_tasks(&attributes, plan);
        return attributes;
    }
    if (kind == RING_COUNTS) { // PERF_SAMPLE_IP would lie ahead of the origin
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.sample_max_stack = 1;
        attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    } else {
        ask_for_stacks(&attributes, plan_stack_bytes(plan, kind));
    }
    if (ring->site) {
        ask_for_event(&attributes, plan, &ring->event);
    } else if (kind == RING_SAMPLES) {
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = (uint64_t)plan->period_ns;
        attributes.exclude_idle = plan->is_cpu_wide;
    } else if (kind == RING_FAULTS) {
        attributes.config = PERF_COUNT_SW_PAGE_FAULTS;
        attributes.sample_period = plan_fault_period(plan);
        attributes.exclude_callchain_kernel = 1; // always the same handler
    } else if (plan->has_tracepoints) {
        ask_for_tracepoint(&attributes, plan->tracepoints.switch_id);
    } else {
        attributes.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
        attributes.sample_period = 1;
    }
    return attributes;
}

struct perf_event_attr plan_wakeup_attributes(const struct event_plan *plan) {
    struct perf_event_attr attributes = common_attributes(plan, RING_TASKS);
    ask_for_tracepoint(&attributes, plan->tracepoints.waking_id);
    return attributes;
}
