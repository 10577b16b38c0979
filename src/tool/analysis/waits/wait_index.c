#include "analysis/waits/wait_index.h"

#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/fiber_runs.h"

#include <string.h>

bool trace_has_waits(const struct trace *trace) {
    return trace_row_count(trace, TRACE_WAITS) > 0;
}

static int64_t end_of_row(const struct trace_wait *row) {
    return row->time_ns + capped_duration(row->dur_ns);
}

struct trace_rows *wait_index_open_rows(const struct wait_index *index) {
    struct trace_filter since_the_start = index->filter;
    since_the_start.from_ns = INT64_MIN;
    return trace_rows_open(index->trace, TRACE_WAITS, &since_the_start);
}

const struct trace_wait *wait_index_next_row(const struct wait_index *index,
                                             struct trace_rows *rows) {
    const struct trace_wait *row;
    while ((row = trace_rows_next(rows)) && end_of_row(row) < index->filter.from_ns)
        continue;
    return row;
}

static struct off_cpu sum_before(const struct thread_waits *waits, size_t number) {
    return number ? waits->all.items[number - 1].so_far : (struct off_cpu){0};
}

static struct off_cpu difference(struct off_cpu later, struct off_cpu earlier) {
    return (struct off_cpu){later.preempted_ns - earlier.preempted_ns,
                            later.blocked_ns - earlier.blocked_ns};
}

static struct off_cpu whole_wait(const struct thread_waits *waits, size_t number) {
    return difference(waits->all.items[number].so_far, sum_before(waits, number));
}

static int64_t end_of(const struct thread_waits *waits, size_t number) {
    struct off_cpu whole = whole_wait(waits, number);
    return waits->all.items[number].start_ns + whole.preempted_ns + whole.blocked_ns;
}

// A file may hold any times. Cutting off overlaps keeps the sums below the length of the trace.
static void append(struct thread_waits *waits, const struct trace_wait *row) {
    size_t count = waits->all.count;
    struct indexed_wait wait = {count ? max_i64(row->time_ns, end_of(waits, count - 1))
                                      : row->time_ns,
                                sum_before(waits, count)};
    *(row->preempted ? &wait.so_far.preempted_ns : &wait.so_far.blocked_ns) +=
        max_i64(end_of_row(row) - wait.start_ns, 0);
    ARRAY_PUSH(&waits->all, wait);
}

static void append_run(struct wait_index *index, const struct trace_fiber_run *run,
                       int64_t *left_ns) {
    const struct thread_waits *of_thread = &index->threads[run->thread];
    struct thread_waits *of_fiber = &index->threads[run->fiber];
    int64_t end_ns = run->time_ns + run->dur_ns;
    if (*left_ns && *left_ns < run->time_ns)
        append(of_fiber,
               &(struct trace_wait){.time_ns = *left_ns, .dur_ns = run->time_ns - *left_ns});
    *left_ns = end_ns;
    size_t end = thread_waits_before(of_thread, end_ns);
    for (size_t i = thread_waits_before(of_thread, run->time_ns); i < end; i++) {
        struct off_cpu part = thread_waits_part(of_thread, i, run->time_ns, end_ns);
        append(of_fiber, &(struct trace_wait){.time_ns = of_thread->all.items[i].start_ns,
                                              .preempted = part.preempted_ns != 0,
                                              .dur_ns = part.preempted_ns + part.blocked_ns});
    }
}

// A fiber shares the waits of the threads that run it, and counts as blocked while none does.
static void add_fibers(struct wait_index *index, size_t thread_count) {
    struct fiber_runs runs = fiber_runs_in_order_of_time(index->trace);
    int64_t *left_ns = memory_zeroed(thread_count, sizeof *left_ns);
    ARRAY_EACH (run, &runs)
        append_run(index, run, &left_ns[run->fiber]);
    for (uint32_t id = 0; id < thread_count; id++)
        if (left_ns[id])
            append(&index->threads[id],
                   &(struct trace_wait){.time_ns = left_ns[id],
                                        .dur_ns =
                                            trace_thread(index->trace, id)->end_ns - left_ns[id]});
    free(left_ns);
    ARRAY_FREE(&runs);
}

struct wait_index wait_index_load(struct trace *trace, const struct trace_filter *filter) {
    size_t thread_count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct wait_index index = {trace, *filter, memory_zeroed(thread_count, sizeof *index.threads)};
    bool has_fibers = trace_has_waits(trace) && trace_fiber_runs(trace)->count;
    if (has_fibers)
        index.filter.thread = 0, index.filter.threads = NULL;
    struct trace_rows *rows = wait_index_open_rows(&index);
    for (const struct trace_wait *row; (row = wait_index_next_row(&index, rows));)
        append(&index.threads[row->thread], row);
    trace_rows_close(rows);
    index.filter = *filter;
    if (has_fibers)
        add_fibers(&index, thread_count);
    return index;
}

struct wait_index wait_index_borrow(const struct wait_index *index, struct trace *view) {
    size_t count = (size_t)trace_last_id(view, TRACE_THREADS) + 1;
    struct thread_waits *threads = memory_resize(NULL, count, sizeof *threads);
    memcpy(threads, index->threads, count * sizeof *threads);
    return (struct wait_index){view, index->filter, threads};
}

void wait_index_give_back(struct wait_index *borrowed) {
    free(borrowed->threads);
}

void wait_index_free(struct wait_index *index) {
    for (size_t thread = 0; thread <= trace_last_id(index->trace, TRACE_THREADS); thread++)
        ARRAY_FREE(&index->threads[thread].all);
    free(index->threads);
}

size_t thread_waits_before(const struct thread_waits *waits, int64_t time_ns) {
    return PARTITION_POINT(i, 0, waits->all.count, waits->all.items[i].start_ns < time_ns);
}

struct off_cpu thread_waits_part(const struct thread_waits *waits, size_t number, int64_t from_ns,
                                 int64_t to_ns) {
    int64_t start_ns = max_i64(from_ns, waits->all.items[number].start_ns);
    int64_t end_ns = min_i64(to_ns, end_of(waits, number));
    int64_t inside_ns = end_ns > start_ns ? end_ns - start_ns : 0;
    return whole_wait(waits, number).preempted_ns ? (struct off_cpu){.preempted_ns = inside_ns}
                                                  : (struct off_cpu){.blocked_ns = inside_ns};
}

// `count` is how many waits start before the time.
static struct off_cpu sum_until(const struct thread_waits *waits, size_t count, int64_t time_ns) {
    struct off_cpu sum = sum_before(waits, count ? count - 1 : 0);
    if (count)
        off_cpu_add(&sum, thread_waits_part(waits, count - 1, INT64_MIN, time_ns));
    return sum;
}

struct off_cpu wait_index_between(struct wait_index *index, uint32_t thread, int64_t from_ns,
                                  int64_t to_ns) {
    struct thread_waits *waits = &index->threads[thread];
    if (from_ns >= to_ns || (from_ns >= waits->quiet_from_ns && to_ns <= waits->quiet_to_ns))
        return (struct off_cpu){0};
    size_t count = thread_waits_before(waits, to_ns);
    waits->quiet_from_ns = count ? end_of(waits, count - 1) : INT64_MIN;
    waits->quiet_to_ns = count < waits->all.count ? waits->all.items[count].start_ns : INT64_MAX;
    return difference(sum_until(waits, count, to_ns),
                      sum_until(waits, thread_waits_before(waits, from_ns), from_ns));
}

static bool may_have_waited(void *index, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    struct off_cpu off = wait_index_between(index, thread, from_ns, to_ns);
    return !thread || off.preempted_ns || off.blocked_ns;
}

struct trace_zones *wait_index_open_zones(struct wait_index *index,
                                          const struct trace_filter *filter) {
    struct trace_zones *zones = trace_zones_open_overlapping(index->trace, filter);
    trace_zones_skip_unless(zones, may_have_waited, index);
    return zones;
}
