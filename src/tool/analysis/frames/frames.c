#include "analysis/frames/frames.h"

#include "analysis/numbering.h"
#include "analysis/selection.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

static int compare_marks(const void *first, const void *second) {
    const struct frame_mark *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
           : a->step != b->step     ? COMPARE(b->step, a->step)
                                    : COMPARE(a->thread, b->thread);
}

static int compare_series(const void *first, const void *second) {
    const struct frame_series *a = first, *b = second;
    int by_start = compare_marks(a->marks.items, b->marks.items);
    return by_start ? by_start : strcmp(a->name, b->name);
}

static void gather_marks(struct frames *frames, struct trace *trace) {
    struct map names = {0}, numbers = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_FRAME_MARKS, &TRACE_EVERYTHING);
    for (const struct trace_frame_mark *mark; (mark = trace_rows_next(rows));) {
        const char *name = trace_site(trace, mark->site)->name;
        uint32_t process = trace_thread(trace, mark->thread)->process;
        size_t number = number_key(&numbers, map_pair_key(process, number_name(&names, name)));
        ARRAY_EXTEND(&frames->series, number + 1);
        struct frame_series *series = &frames->series.items[number];
        series->name = name;
        series->process = process;
        ARRAY_PUSH(&series->marks,
                   (struct frame_mark){max_i64(0, mark->time_ns), mark->thread, mark->step});
    }
    trace_rows_close(rows);
    map_free(&names);
    map_free(&numbers);
}

// Leaves only the marks that start a frame, and the last one.
static void set_ends_apart(struct frame_series *series) {
    struct frame_mark *marks = series->marks.items;
    bool has_pauses = false;
    ARRAY_EACH (mark, &series->marks)
        has_pauses |= mark->step != TRACE_STEP_BETWEEN;
    if (!has_pauses)
        return;
    for (size_t i = 0; i + 1 < series->marks.count; i++) {
        if (marks[i].step == TRACE_STEP_LAST)
            continue;
        marks[series->ends.count] = marks[i];
        ARRAY_PUSH(&series->ends, marks[i + 1]);
    }
    marks[series->ends.count] = *ARRAY_LAST(&series->marks);
    series->marks.count = series->ends.count + 1;
}

struct frames *frames_load(struct trace *trace) {
    struct frames *frames = memory_zeroed(1, sizeof *frames);
    gather_marks(frames, trace);
    ARRAY_EACH (series, &frames->series) {
        ARRAY_SORT(&series->marks, compare_marks);
        set_ends_apart(series);
    }
    ARRAY_SORT(&frames->series, compare_series);
    return frames;
}

void frames_free(struct frames *frames) {
    ARRAY_EACH (series, &frames->series) {
        ARRAY_FREE(&series->marks);
        ARRAY_FREE(&series->ends);
    }
    ARRAY_FREE(&frames->series);
    free(frames);
}

static size_t count_starting_before(const struct frame_series *series, int64_t time_ns) {
    return PARTITION_POINT(i, 0, series->marks.count - 1, series->marks.items[i].time_ns < time_ns);
}

struct frame_span frames_starting_in(const struct frame_series *series,
                                     const struct trace_filter *filter) {
    size_t first = count_starting_before(series, filter->from_ns);
    return (struct frame_span){first, max_u64(first, count_starting_before(series, filter->to_ns))};
}

struct frame frame_at(const struct frame_series *series, size_t index) {
    const struct frame_mark *start = &series->marks.items[index];
    const struct frame_mark *end = series->ends.count ? &series->ends.items[index] : start + 1;
    return (struct frame){.name = series->name,
                          .process = series->process,
                          .thread = end->thread,
                          .number = index + 1,
                          .start_ns = start->time_ns,
                          .dur_ns = end->time_ns - start->time_ns};
}

struct frame_stat frames_measure(const struct frame_series *series, struct frame_span span) {
    size_t count = span.end - span.first;
    int64_t *durations = memory_resize(NULL, count, sizeof *durations);
    for (size_t i = 0; i < count; i++)
        durations[i] = frame_at(series, span.first + i).dur_ns;
    struct frame_stat stat = {
        .series = series, .span = span, .durations = duration_stats_of(durations, count)};
    free(durations);
    return stat;
}

static int compare_stats(const void *first, const void *second) {
    const struct frame_stat *a = first, *b = second;
    int by_count = COMPARE(b->durations.count, a->durations.count);
    return by_count ? by_count : COMPARE(a->series, b->series);
}

static void add_waits(struct frame_stats *stats, struct trace *trace, int64_t from_ns) {
    struct trace_filter onwards = {.from_ns = from_ns, .to_ns = INT64_MAX};
    struct wait_index index = wait_index_load(trace, &onwards);
    ARRAY_EACH (stat, &stats->series) {
        for (size_t i = stat->span.first; i < stat->span.end; i++) {
            struct frame frame = frame_at(stat->series, i);
            off_cpu_add(&stat->off_cpu, wait_index_between(&index, frame.thread, frame.start_ns,
                                                           frame.start_ns + frame.dur_ns));
        }
    }
    wait_index_free(&index);
}

struct frame_stats frame_stats_compute(struct trace *trace, const struct frames *frames,
                                       const struct trace_filter *filter) {
    struct frame_stats stats = {0};
    bool *processes = select_processes(trace, filter);
    ARRAY_EACH (series, &frames->series) {
        struct frame_span span = frames_starting_in(series, filter);
        if (span.first == span.end || !processes[series->process])
            continue;
        ARRAY_PUSH(&stats.series, frames_measure(series, span));
        stats.count += span.end - span.first;
    }
    free(processes);
    if (stats.count)
        add_waits(&stats, trace, filter->from_ns);
    ARRAY_SORT(&stats.series, compare_stats);
    return stats;
}

void frame_stats_free(struct frame_stats *stats) {
    ARRAY_FREE(&stats->series);
}

struct frame frames_median(const struct frame_stat *stat) {
    size_t index = stat->span.first;
    while (frame_at(stat->series, index).dur_ns != stat->durations.median_ns)
        index++;
    return frame_at(stat->series, index);
}

static int compare_slowness(const void *first, const void *second) {
    const struct frame *a = first, *b = second;
    return a->dur_ns != b->dur_ns ? COMPARE(b->dur_ns, a->dur_ns) : COMPARE(a->number, b->number);
}

// Candidates pile up to twice the wanted number, and then the faster half goes.
struct frame *frames_slowest(const struct frame_stat *stat, size_t *count) {
    size_t wanted = *count = min_u64(*count, stat->durations.count);
    ARRAY(struct frame) slowest = {0};
    int64_t bar_ns = -1;
    for (size_t i = stat->span.first; wanted && i < stat->span.end; i++) {
        struct frame frame = frame_at(stat->series, i);
        if (frame.dur_ns <= bar_ns)
            continue;
        ARRAY_PUSH(&slowest, frame);
        if (slowest.count == 2 * wanted) {
            ARRAY_SORT(&slowest, compare_slowness);
            slowest.count = wanted;
            bar_ns = ARRAY_LAST(&slowest)->dur_ns;
        }
    }
    ARRAY_SORT(&slowest, compare_slowness);
    return slowest.items;
}
