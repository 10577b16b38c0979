#include "record/linux/perf/counters.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <inttypes.h>

#define FIRST_LOOK_NS (20 * NS_PER_MS)
#define LONGEST_PAUSE_NS NS_PER_S
#define WHOLE_SHARE 0.99

static const char *name_of(const struct counters *counters, uint32_t site) {
    return site == SAMPLED_EVENT_SITE ? counters->request->sampled.name
                                      : counters->request->counters[site - FIRST_COUNTER_SITE].name;
}

static uint32_t last_site(const struct counters *counters) {
    return SAMPLED_EVENT_SITE + (uint32_t)counters->request->counter_count;
}

static void add_fact(const struct counters *counters, const char *key, const char *value) {
    trace_writer_add(counters->writer, TRACE_INFO, &(struct trace_info){key, value});
}

static uint32_t cpus_with(const struct events *events, uint32_t site) {
    uint32_t count = 0;
    ARRAY_EACH (ring, &events->rings)
        count += ring->site == site;
    return count;
}

static void describe_samples(const struct counters *counters, const struct events *events) {
    bool is_precise = true;
    ARRAY_EACH (ring, &events->rings)
        if (ring->site == SAMPLED_EVENT_SITE)
            is_precise &= ring->event.precision >= PRECISION_WITHOUT_SKID ||
                          (!event_is_of_processor(&ring->event) && ring->event.period);
    add_fact(counters, SAMPLE_EVENT_KEY, counters->request->sampled.name);
    if (is_precise)
        add_fact(counters, PRECISE_KEY, "1");
}

char *counters_start(struct counters *counters, const struct events *events) {
    struct bytes missing = {0};
    for (uint32_t site = SAMPLED_EVENT_SITE; site <= last_site(counters); site++) {
        const char *name = name_of(counters, site);
        uint32_t cpus = cpus_with(events, site);
        if (cpus && cpus < events->cpu_count)
            trace_writer_note(counters->writer, "only %u of the %u CPUs count %s", cpus,
                              events->cpu_count, name);
        if (site == SAMPLED_EVENT_SITE) {
            if (cpus)
                describe_samples(counters, events);
            continue;
        }
        counters->switch_site = strcmp(name, SWITCHES_EVENT) == 0 ? site : counters->switch_site;
        counters->migration_site =
            strcmp(name, MIGRATIONS_EVENT) == 0 ? site : counters->migration_site;
        if (cpus || site == counters->switch_site || site == counters->migration_site) {
            add_fact(counters, COUNTED_KEY, name);
        } else {
            bytes_put_text(&missing, missing.count ? ", " : "");
            bytes_put_text(&missing, name);
        }
    }
    if (counters->request->counter_count && !events->plan.samples_kernel)
        add_fact(counters, COUNTED_IN_KEY, "user mode");
    char *line =
        missing.count
            ? string_format("this machine has no counter of %.*s, as is usual in a virtual one: "
                            "the other events are counted, such as faults, switches and migrations",
                            (int)missing.count, missing.items)
            : NULL;
    ARRAY_FREE(&missing);
    return line;
}

int64_t counters_weigh(const struct counters *counters, const struct ring *ring, uint64_t period) {
    double share = counters->shares[ring->site - 1];
    return share > 0 && share < WHOLE_SHARE ? (int64_t)((double)period / share) : (int64_t)period;
}

static void add_one(const struct counters *counters, uint32_t site, struct task_id task,
                    int64_t time_ns) {
    trace_writer_add(counters->writer, TRACE_EVENT_COUNTS,
                     &(struct trace_event_count){
                         time_ns, tasks_thread_at(counters->tasks, task, time_ns), site, 0, 1});
}

void counters_switched_in(struct counters *counters, struct task_id task, uint32_t cpu,
                          int64_t time_ns) {
    if (!counters->migration_site)
        return;
    uint64_t last = map_get(&counters->cpus_by_tid, task.tid);
    if (last && last != cpu + 1)
        add_one(counters, counters->migration_site, task, time_ns);
    map_put(&counters->cpus_by_tid, task.tid, cpu + 1);
}

void counters_switched_out(struct counters *counters, struct task_id task, int64_t time_ns) {
    if (counters->switch_site)
        add_one(counters, counters->switch_site, task, time_ns);
}

void counters_exited(struct counters *counters, uint32_t tid) {
    map_remove(&counters->cpus_by_tid, tid);
}

// A thread's event for one CPU is enabled wherever the thread runs. Returns the count.
static uint64_t read_share(struct counters *counters, const struct events *events, uint32_t site) {
    struct event_reading sum = {0};
    bool may_take_turns = cpus_with(events, site) == events->cpu_count;
    ARRAY_EACH (ring, &events->rings) {
        if (ring->site != site)
            continue;
        struct event_reading reading = events_read(ring);
        may_take_turns &= event_is_of_processor(&ring->event);
        sum.count += reading.count;
        sum.running_ns += reading.running_ns;
        sum.enabled_ns = events->plan.is_cpu_wide ? sum.enabled_ns + reading.enabled_ns
                                                  : max_u64(sum.enabled_ns, reading.enabled_ns);
    }
    counters->shares[site - 1] =
        may_take_turns && sum.enabled_ns ? (double)sum.running_ns / (double)sum.enabled_ns : 1;
    return sum.count;
}

void counters_look(struct counters *counters, const struct events *events, int64_t time_ns) {
    if (time_ns < max_i64(counters->next_look_ns, FIRST_LOOK_NS))
        return;
    counters->next_look_ns = time_ns + min_i64(time_ns, LONGEST_PAUSE_NS);
    ARRAY_EACH (ring, &events->rings)
        if (ring->site && !ring->cpu_index && event_is_of_processor(&ring->event))
            read_share(counters, events, ring->site);
}

void counters_finish(struct counters *counters, const struct events *events, bool has_totals) {
    for (uint32_t site = SAMPLED_EVENT_SITE; site <= last_site(counters); site++) {
        if (!cpus_with(events, site))
            continue;
        uint64_t count = read_share(counters, events, site);
        double share = counters->shares[site - 1];
        if (share <= 0)
            trace_writer_note(counters->writer,
                              "%s was never counted, as the processor had no register left",
                              name_of(counters, site));
        else if (share < WHOLE_SHARE)
            trace_writer_note(
                counters->writer,
                "%s took turns with other events, and is scaled up from %.0f%% of the time",
                name_of(counters, site), 100 * share);
        char *total =
            share <= 0
                ? string_format(UNMEASURED_TOTAL " %s", name_of(counters, site))
                : string_format("%" PRId64 " %s",
                                counters_weigh(counters, &(struct ring){.site = site}, count),
                                name_of(counters, site));
        if (has_totals || share <= 0)
            add_fact(counters, COUNTED_TOTAL_KEY, total);
        free(total);
    }
    map_free(&counters->cpus_by_tid);
}
