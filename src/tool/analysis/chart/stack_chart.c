#include "analysis/chart/stack_chart.h"

#include "analysis/sums.h"
#include "base/memory.h"
#include "trace/range.h"

enum {
    MOST_SHARP_ROWS = 1 << 19,
    MOST_BLURS = 1 << 16, // in the length of the trace
    // These two are in weights of a sample.
    NEAR = 2,   // a sample covers this much running time at most
    REACH = 32, // a turn on the CPU that has no sample takes the next, unless that is further
};

#define BRIEF_NS (20 * NS_PER_MS)
#define LONGEST_BLUR_NS (INT64_C(1) << 48) // leaves room to multiply it

// A sample or a wait, or within the blur several, of which one gives the stack.
struct sighting {
    int64_t end_ns, dur_ns;
    uint32_t stack;
    uint32_t samples : 30, state : 2;
};

struct sightings {
    ARRAY(struct sighting) all;
    int64_t first_end_ns; // among those that the last one stands for
};

int64_t stack_chart_usual_blur(const struct trace *trace) {
    uint64_t samples = trace_row_count(trace, TRACE_SAMPLES);
    if (samples + trace_row_count(trace, TRACE_WAITS) <= MOST_SHARP_ROWS)
        return 0;
    const char *rate = trace_info(trace, "sample_hz", 0);
    int64_t period_ns = NS_PER_S / max_i64(rate ? strtoll(rate, NULL, 10) : 1000, 1);
    int64_t samples_in_one = (int64_t)min_u64(samples / MOST_SHARP_ROWS, UINT32_MAX);
    return min_i64(max_i64(trace_end_ns(trace) / MOST_BLURS, period_ns * samples_in_one),
                   LONGEST_BLUR_NS);
}

// Each has a chance in proportion to its time. Taking every Nth would beat against a program's
// rhythm.
static void add_sighting(struct sightings *sightings, struct sighting next, int64_t blur_ns) {
    struct sighting *last = sightings->all.count ? ARRAY_LAST(&sightings->all) : NULL;
    if (!last || !blur_ns || next.end_ns - sightings->first_end_ns >= blur_ns ||
        (!next.samples && last->dur_ns >= 2 * blur_ns)) {
        ARRAY_PUSH(&sightings->all, next);
        sightings->first_end_ns = next.end_ns;
        return;
    }
    last->end_ns = next.end_ns;
    last->dur_ns = capped_duration(last->dur_ns + next.dur_ns);
    last->samples += next.samples;
    double lot = (double)(uint32_t)stack_chart_scatter((uint64_t)next.end_ns) * 0x1p-32;
    if (lot * (double)last->dur_ns < (double)next.dur_ns) {
        last->stack = next.stack;
        last->state = next.state;
    }
}

struct chart_rows {
    const struct trace *trace;
    int64_t blur_ns;
    struct sightings *samples, *waits; // by thread
};

struct chart_rows *chart_rows_create(const struct trace *trace, int64_t blur_ns) {
    size_t count = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct chart_rows *rows = memory_zeroed(1, sizeof *rows);
    *rows = (struct chart_rows){trace, blur_ns, memory_zeroed(count, sizeof *rows->samples),
                                memory_zeroed(count, sizeof *rows->waits)};
    return rows;
}

void chart_rows_add_sample(struct chart_rows *rows, const struct trace_sample *sample) {
    // An imported count has no time of its own, and is drawn as a sample at the usual rate.
    int64_t weight_ns = !sample->weight_ns && sample->event_count ? NS_PER_MS : sample->weight_ns;
    if (weight_ns > 0)
        add_sighting(&rows->samples[sample->thread],
                     (struct sighting){sample->time_ns, capped_duration(weight_ns), sample->stack,
                                       1, SLICE_RUNNING},
                     rows->blur_ns);
}

void chart_rows_add_wait(struct chart_rows *rows, const struct trace_wait *wait) {
    add_sighting(&rows->waits[wait->thread],
                 (struct sighting){wait->time_ns + wait->dur_ns, wait->dur_ns, wait->stack, 0,
                                   wait->preempted ? SLICE_PREEMPTED : SLICE_BLOCKED},
                 rows->blur_ns);
}

// The samples of imported folded stacks have no times, and each starts where the previous one ends.
static void move_to_ends_if_laid_out(struct sightings *samples) {
    struct sighting *items = samples->all.items;
    bool weights_vary = false;
    for (size_t i = 1; i < samples->all.count; i++) {
        if (items[i].end_ns != items[i - 1].end_ns + items[i - 1].dur_ns)
            return;
        weights_vary |= items[i].dur_ns != items[0].dur_ns;
    }
    if (weights_vary || (samples->all.count && !items[0].end_ns))
        ARRAY_EACH (sample, &samples->all)
            sample->end_ns += sample->dur_ns;
}

struct builder {
    struct function_paths *paths;
    struct stack_slices slices;
    int64_t now_ns; // the end of the last slice
    const struct sighting *samples;
    size_t sample_count, next_sample;
};

static void extend(struct builder *builder, int64_t end_ns, uint32_t stack, enum slice_state state,
                   uint32_t samples) {
    struct stack_slice *last = builder->slices.count ? ARRAY_LAST(&builder->slices) : NULL;
    if (end_ns <= builder->now_ns && !samples)
        return;
    if (last && last->start_ns == builder->now_ns) {
        samples += last->samples;
        last = --builder->slices.count ? last - 1 : NULL;
    }
    if (last && last->stack == stack && last->state == state)
        last->samples += samples;
    else
        ARRAY_PUSH(&builder->slices,
                   (struct stack_slice){builder->now_ns, stack,
                                        function_path_of(builder->paths, stack), samples, state});
    builder->now_ns = max_i64(builder->now_ns, end_ns);
}

static void add_samples_until(struct builder *builder, int64_t end_ns) {
    for (; builder->next_sample < builder->sample_count; builder->next_sample++) {
        const struct sighting *sample = &builder->samples[builder->next_sample];
        if (sample->end_ns > end_ns)
            return;
        if (sample->end_ns - builder->now_ns > NEAR * sample->dur_ns)
            extend(builder, sample->end_ns - sample->dur_ns, 0, SLICE_UNKNOWN, 0);
        extend(builder, sample->end_ns, sample->stack, SLICE_RUNNING, sample->samples);
    }
}

// The thread ran from now until `end_ns`.
static void add_turn(struct builder *builder, int64_t end_ns) {
    size_t first = builder->next_sample;
    add_samples_until(builder, end_ns);
    size_t index = builder->next_sample - (builder->next_sample > first);
    const struct sighting *sample = index < builder->sample_count ? &builder->samples[index] : NULL;
    bool is_near = sample && end_ns - builder->now_ns <= NEAR * sample->dur_ns &&
                   (sample->end_ns - end_ns) / REACH <= sample->dur_ns;
    extend(builder, end_ns, is_near ? sample->stack : 0, is_near ? SLICE_RUNNING : SLICE_UNKNOWN,
           0);
}

// Or each wake-up of a thread that mostly waits would cut all its boxes in two.
static void bridge_brief_turns(struct stack_slices *slices, const struct function_paths *paths) {
    struct stack_slice *items = slices->items;
    for (size_t first = 1, end; first < slices->count; first = end + 1) {
        int64_t running_ns = 0;
        for (end = first;
             end + 1 < slices->count && !items[end].path && items[end].state != SLICE_BLOCKED;
             end++)
            if (items[end].state != SLICE_PREEMPTED)
                running_ns += items[end + 1].start_ns - items[end].start_ns;
        if (end == first || running_ns > BRIEF_NS)
            continue;
        uint32_t path = function_path_shared(paths, items[first - 1].path, items[end].path);
        for (size_t i = first; path && i < end; i++) {
            items[i].path = path;
            items[i].state = items[i].state == SLICE_UNKNOWN ? SLICE_RUNNING : items[i].state;
        }
    }
}

static struct stack_slices build(struct builder builder, const struct sightings *waits,
                                 int64_t end_ns) {
    ARRAY_EACH (wait, &waits->all) {
        add_turn(&builder, wait->end_ns - wait->dur_ns);
        bool stays = wait->state == SLICE_PREEMPTED && builder.slices.count;
        extend(&builder, wait->end_ns, stays ? ARRAY_LAST(&builder.slices)->stack : wait->stack,
               wait->state, 0);
    }
    if (waits->all.count)
        add_turn(&builder, end_ns);
    add_samples_until(&builder, INT64_MAX);
    if (builder.slices.count)
        ARRAY_PUSH(&builder.slices,
                   (struct stack_slice){.start_ns = builder.now_ns, .state = SLICE_UNKNOWN});
    if (waits->all.count) // without them a gap may be a wait
        bridge_brief_turns(&builder.slices, builder.paths);
    return builder.slices;
}

struct stack_chart chart_rows_finish(struct chart_rows *rows, struct function_paths *paths,
                                     const struct trace_filter *filter) {
    const struct trace *trace = rows->trace;
    struct stack_chart chart = {paths, NULL, trace_last_id(trace, TRACE_THREADS), rows->blur_ns};
    chart.threads = memory_zeroed((size_t)chart.last_thread + 1, sizeof *chart.threads);
    function_path_of(paths, 0);
    struct sightings *samples = rows->samples, *waits = rows->waits;
    for (size_t id = 0; id <= chart.last_thread; id++) {
        const struct trace_thread *thread = trace_thread(trace, (uint32_t)id);
        if (!waits[id].all.count)
            move_to_ends_if_laid_out(&samples[id]);
        struct builder builder = {.paths = paths,
                                  .now_ns =
                                      capped_duration(max_i64(thread->start_ns, filter->from_ns)),
                                  .samples = samples[id].all.items,
                                  .sample_count = samples[id].all.count};
        chart.threads[id] =
            build(builder, &waits[id], capped_duration(min_i64(thread->end_ns, filter->to_ns)));
        ARRAY_FREE(&samples[id].all);
        ARRAY_FREE(&waits[id].all);
    }
    free(samples);
    free(waits);
    free(rows);
    return chart;
}

struct stack_chart stack_chart_load(struct trace *trace, struct function_paths *paths,
                                    const struct trace_filter *filter, int64_t blur_ns) {
    struct chart_rows *kept = chart_rows_create(trace, blur_ns);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
        chart_rows_add_sample(kept, sample);
    trace_rows_close(rows);
    rows = trace_rows_open_touching(trace, TRACE_WAITS, filter);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        chart_rows_add_wait(kept, wait);
    trace_rows_close(rows);
    return chart_rows_finish(kept, paths, filter);
}

void stack_chart_free(struct stack_chart *chart) {
    for (size_t id = 0; chart->threads && id <= chart->last_thread; id++)
        ARRAY_FREE(&chart->threads[id]);
    free(chart->threads);
    *chart = (struct stack_chart){0};
}

size_t stack_slices_find(const struct stack_slices *slices, int64_t time_ns) {
    size_t after = PARTITION_POINT(i, 0, slices->count, slices->items[i].start_ns <= time_ns);
    return after ? after - 1 : 0;
}

void stack_chart_walk_boxes(const struct stack_chart *chart, uint32_t thread,
                            void (*visit)(void *context, uint32_t path, int64_t start_ns,
                                          int64_t end_ns),
                            void *context) {
    const struct function_path *all = chart->paths->all.items;
    int64_t starts_ns[PATH_MOST_LEVELS + 1];
    uint32_t open = 0;
    ARRAY_EACH (slice, &chart->threads[thread]) {
        uint32_t shared = slice->path;
        while (open != shared) {
            if (all[open].levels >= all[shared].levels) {
                visit(context, open, starts_ns[all[open].levels], slice->start_ns);
                open = all[open].caller;
            } else {
                shared = all[shared].caller;
            }
        }
        open = slice->path;
        for (size_t level = all[open].levels; level > all[shared].levels; level--)
            starts_ns[level] = slice->start_ns;
    }
}
