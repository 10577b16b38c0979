#include "analysis/main_work.h"

#include "base/array.h"
#include "base/numbers.h"

enum { MOST_WORKERS = 16 };

#define SHARE_OF_WORKERS 0.9  // of all the work
#define SHARE_OF_BUSIEST 0.25 // which one must reach to be shown first

struct worker {
    uint32_t process;
    double work;
};

static int compare_workers(const void *first, const void *second) {
    const struct worker *a = first, *b = second;
    return a->work != b->work ? COMPARE(b->work, a->work) : COMPARE(a->process, b->process);
}

struct main_work main_work_of(const struct trace *trace, const struct process_effort *efforts) {
    size_t last = trace_last_id(trace, TRACE_PROCESSES);
    bool has_zones = false, has_cpu = false;
    for (size_t id = 1; id <= last; id++)
        has_zones |= efforts[id].has_zones;
    for (size_t id = 1; id <= last; id++)
        has_cpu |= efforts[id].has_zones == has_zones && efforts[id].cpu_ns > 0;
    ARRAY(struct worker) workers = {0};
    double total = 0;
    for (size_t id = 1; id <= last; id++) {
        const struct process_effort *effort = &efforts[id];
        int64_t work = has_cpu ? effort->cpu_ns : has_zones ? effort->zone_ns : effort->events;
        if (effort->has_zones == has_zones && work > 0) {
            ARRAY_PUSH(&workers, (struct worker){(uint32_t)id, (double)work});
            total += (double)work;
        }
    }
    ARRAY_SORT(&workers, compare_workers);
    struct main_work main = {.to_ns = trace_end_ns(trace)};
    size_t count = 0;
    for (double sum = 0; count < workers.count && sum < SHARE_OF_WORKERS * total; count++) {
        const struct worker *worker = &workers.items[count];
        const struct trace_process *process = trace_process(trace, worker->process);
        if (!count)
            main = (struct main_work){worker->process, process->start_ns, process->end_ns};
        if (worker->work >= SHARE_OF_BUSIEST * workers.items[0].work)
            main.process = (uint32_t)min_u64(main.process, worker->process);
        main.from_ns = min_i64(main.from_ns, process->start_ns);
        main.to_ns = max_i64(main.to_ns, process->end_ns);
        sum += worker->work;
    }
    if (count > MOST_WORKERS)
        main.process = 0;
    ARRAY_FREE(&workers);
    return main;
}
