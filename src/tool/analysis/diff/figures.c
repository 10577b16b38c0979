// Takes the figures of one run, by name.
#include "analysis/calls/call_stats.h"
#include "analysis/cpu/cpu_profile.h"
#include "analysis/diff/steps.h"
#include "analysis/events/event_profile.h"
#include "analysis/frames/frames.h"
#include "analysis/heap/heap_profile.h"
#include "analysis/own_code.h"
#include "analysis/waits/wait_profile.h"
#include "analysis/zones/zone_stats.h"
#include "base/bytes.h"
#include "base/numbers.h"
#include "trace/periods.h"
#include "trace/site_names.h"

#define SUM_NAME "[all]"
#define GUESSED_NOISE 0.05       // between runs, as a standard deviation
#define GUESSED_SINGLE_NOISE 0.1 // of one occurrence
#define GUESSED_WAIT_NOISE 0.1   // others decide how long a wait takes
#define GUESSED_JITTER_NS 5e6    // of a run of any length, as from a cold cache
#define GUESSED_HICCUP_NS 1e6    // that may hit one occurrence, as when it is preempted
#define GUESSED_INSTRUCTION_NOISE 0.002
#define BUCKET_NOISE 0.004 // percentiles come from a histogram

struct figure {
    double value, sampling, guessed; // the last two are variances
};

// Several statistics may have one name: a frame in two processes, a function in two modules.
struct figures {
    struct figure of[MEASURES];
};

struct measuring {
    const struct run *run;
    struct diff_table *table;
    ARRAY(struct figures) by_row;
    struct bytes key;
};

static double square(double value) {
    return value * value;
}

// A NULL name is the sum.
static struct figure *figures_named(struct measuring *measuring, const char *pool, const char *name,
                                    size_t length) {
    struct diff_table *table = measuring->table;
    measuring->key.count = 0;
    bytes_put_string(&measuring->key, pool);
    if (name) {
        bytes_put(&measuring->key, name, length);
        ARRAY_PUSH(&measuring->key, '\0');
    }
    uint32_t id = interner_add(&table->keys, measuring->key.items, measuring->key.count);
    const char *key = interner_text(&table->keys, id);
    if (id > table->rows.count)
        ARRAY_PUSH(&table->rows, (struct diff_row){.name = name ? key + strlen(key) + 1 : SUM_NAME,
                                                   .pool = key,
                                                   .is_sum = !name});
    ARRAY_EXTEND(&measuring->by_row, id);
    return measuring->by_row.items[id - 1].of;
}

static struct figure *figures_of_function(struct measuring *measuring, const char *pool,
                                          const char *name) {
    return figures_named(measuring, pool, name, lasting_name_length(name));
}

static struct figure typical_time(int64_t ns, double doubt_ns, uint64_t count, double sampling) {
    return (struct figure){(double)ns, square(sampling * (double)ns),
                           square(GUESSED_NOISE * (double)ns) + square(doubt_ns) +
                               square(GUESSED_SINGLE_NOISE * (double)ns) / (double)count};
}

// Percentiles cannot be added up, so those of the larger part stand for all.
static void add_durations(struct measuring *measuring, const char *name, struct duration_stats all,
                          int64_t self_ns) {
    struct figure *of = figures_named(measuring, "", name, strlen(name));
    double whole_ns =
        of[MEASURE_MEAN].value * of[MEASURE_COUNT].value + (double)all.mean_ns * (double)all.count;
    if ((double)all.count > of[MEASURE_COUNT].value) {
        double median = (double)all.median_ns;
        of[MEASURE_MEAN] = typical_time(all.mean_ns, (double)all.mean_ns - median, all.count, 0);
        of[MEASURE_MEDIAN] =
            typical_time(all.median_ns, ((double)all.p90_ns - median) / sqrt((double)all.count),
                         all.count, BUCKET_NOISE);
        double hiccup = square(GUESSED_HICCUP_NS / (double)all.count);
        of[MEASURE_MEAN].guessed += hiccup;
        of[MEASURE_MEDIAN].guessed += all.count <= 2 ? hiccup : 0;
        of[MEASURE_P99] =
            typical_time(all.p99_ns, (double)all.p99_ns - median, all.count, BUCKET_NOISE);
    }
    of[MEASURE_COUNT].value += (double)all.count;
    of[MEASURE_TOTAL].value += (double)all.total_ns;
    of[MEASURE_SELF].value += (double)self_ns;
    of[MEASURE_MEAN].value = whole_ns / fmax(of[MEASURE_COUNT].value, 1);
}

static void measure_frames(struct measuring *measuring) {
    struct frames *frames = frames_load(measuring->run->trace);
    ARRAY_EACH (series, &frames->series) {
        struct frame_span span = frames_starting_in(series, &measuring->run->filter);
        if (span.first < span.end)
            add_durations(measuring, series->name, frames_measure(series, span).durations, 0);
    }
    frames_free(frames);
}

static void measure_zones(struct measuring *measuring) {
    struct zone_stats stats = zone_stats_summarize(measuring->run->trace, &measuring->run->filter,
                                                   (struct zone_choice){.most = SIZE_MAX});
    ARRAY_EACH (zone, &stats.names)
        add_durations(measuring, zone->name,
                      distribution_stats_with_total(&zone->durations, zone->total_ns),
                      zone->self_ns);
    zone_stats_free(&stats);
}

static void measure_calls(struct measuring *measuring, bool are_on_gpu) {
    struct call_stats stats = (are_on_gpu ? gpu_stats_compute : call_stats_compute)(
        measuring->run->trace, &measuring->run->filter);
    ARRAY_EACH (call, &stats.rows)
        add_durations(measuring, call->name,
                      distribution_stats_with_total(&call->durations, call->total_ns),
                      are_on_gpu ? call->total_ns : call->self_ns);
    call_stats_free(&stats);
}

// A count of samples has the variance of its size.
static void add_cpu(struct figure *of, struct cost self, struct cost total) {
    struct figure *cpu = &of[MEASURE_CPU];
    cpu->value += (double)self.weight;
    cpu->sampling += self.count ? square((double)self.weight) / (double)self.count : 0;
    cpu->guessed = square(GUESSED_NOISE * cpu->value);
    of[MEASURE_COUNT].value += (double)self.count;
    of[MEASURE_TOTAL].value += (double)total.weight;
}

static void measure_cpu(struct measuring *measuring) {
    struct cpu_profile profile =
        cpu_profile_compute(measuring->run->trace, &measuring->run->filter);
    add_cpu(figures_named(measuring, "", NULL, 0), profile.calls.total, profile.calls.total);
    ARRAY_EACH (function, &profile.calls.functions)
        if (function->name && function->self.weight)
            add_cpu(figures_of_function(measuring, "", function->name), function->self,
                    function->total);
    cpu_profile_free(&profile);
}

static void add_count(struct figure *of, double count, double sampling, double noise) {
    of[MEASURE_COUNT].value += count;
    of[MEASURE_COUNT].sampling += sampling;
    of[MEASURE_COUNT].guessed = square(noise * of[MEASURE_COUNT].value);
}

// The sum of samples is off by one at most, and the kernel's total not at all.
static void add_event(struct measuring *measuring, const struct event_profile *profile,
                      const char *pool, const char *name) {
    size_t event = counted_event_named(&profile->events, name);
    double noise = strcmp(name, "instructions") == 0 ? GUESSED_INSTRUCTION_NOISE : GUESSED_NOISE;
    double period =
        (double)profile->sampled.counts[event] / fmax((double)profile->sampled.samples[event], 1);
    bool is_exact = event != NO_EVENT && profile->events.all[event].has_total;
    add_count(figures_named(measuring, pool, NULL, 0), (double)profile->all.counts[event],
              is_exact ? 0 : square(period), noise);
    ARRAY_EACH (function, &profile->functions) {
        double count = (double)function->tally.counts[event],
               samples = (double)function->tally.samples[event];
        if (samples > 0)
            add_count(figures_of_function(measuring, pool, function->name), count,
                      square(count) / samples, noise);
    }
}

static void measure_counters(struct measuring *measuring, enum diff_kind kind) {
    const struct run *run = measuring->run;
    struct event_profile profile = event_profile_compute(run->trace, &run->filter);
    if (kind == DIFF_INSTRUCTIONS)
        add_event(measuring, &profile, "", "instructions");
    for (size_t i = 0; kind == DIFF_EVENTS && i < run->events->count; i++)
        add_event(measuring, &profile, run->events->all[i].name, run->events->all[i].name);
    event_profile_free(&profile);
}

// Context switches and migrations have no places. They tell of the machine's load more than of the
// program.
struct counted_events run_comparable_events(const struct trace *trace) {
    struct counted_events counted = counted_events_of(trace), comparable = {0};
    for (size_t i = 0; i < counted.count; i++)
        if (counted.all[i].has_places && strcmp(counted.all[i].name, "instructions") != 0)
            comparable.all[comparable.count++] = counted.all[i];
    return comparable;
}

double run_wall_ns(const struct run *run) {
    int64_t from_ns = INT64_MAX, to_ns = INT64_MIN;
    for (uint32_t id = 1; id <= trace_last_id(run->trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(run->trace, id);
        if (!process->id)
            continue;
        from_ns = min_i64(from_ns, max_i64(process->start_ns, run->filter.from_ns));
        to_ns = max_i64(to_ns, min_i64(process->end_ns, run->filter.to_ns));
    }
    return fmax((double)to_ns - (double)from_ns, 0);
}

// How much of `ns` may be owed to a busy machine. Half of it serves as a standard deviation, so
// that this alone never makes a verdict.
static double crowding_doubt(double ns, const struct thread_time *total) {
    double preempted = (double)total->preempted_ns;
    return fmin(preempted, ns * preempted / fmax(preempted + (double)total->running_ns, 1)) / 2;
}

static void measure_wall(struct measuring *measuring) {
    struct wait_profile profile =
        wait_profile_compute(measuring->run->trace, &measuring->run->filter);
    struct figure *of = figures_named(measuring, "", NULL, 0);
    double ns = run_wall_ns(measuring->run);
    of[MEASURE_COUNT].value = 1;
    of[MEASURE_WALL] =
        (struct figure){.value = ns,
                        .guessed = square(GUESSED_NOISE * ns) + square(GUESSED_JITTER_NS) +
                                   square(crowding_doubt(ns, &profile.total))};
    wait_profile_free(&profile);
}

// Each thread that waits for a preempted one is held up as long.
static void add_blocked(struct figure *of, struct cost cost, const struct thread_time *total,
                        double wall_ns) {
    double ns = of[MEASURE_BLOCKED].value += (double)cost.weight;
    double doubt_ns =
        fmax(crowding_doubt(ns, total), crowding_doubt(wall_ns, total) * ns / fmax(wall_ns, 1));
    of[MEASURE_BLOCKED].guessed =
        square(GUESSED_WAIT_NOISE * ns) + square(GUESSED_JITTER_NS) + square(doubt_ns);
    of[MEASURE_COUNT].value += (double)cost.count;
}

static struct figure *figures_of_place(struct measuring *measuring,
                                       const struct wait_place *place) {
    const struct trace_symbol *caller = stack_own_frame(measuring->run->trace, place->call.caller);
    if (caller)
        return figures_of_function(measuring, "", caller->function);
    const char *name = place->zone ? place->zone : "[no stack]";
    return figures_named(measuring, "", name, strlen(name));
}

// A place's total includes its idle waits. The sum's is all time that was not idle.
static void measure_blocked(struct measuring *measuring) {
    struct wait_profile profile =
        wait_profile_compute(measuring->run->trace, &measuring->run->filter);
    const struct thread_time *total = &profile.total;
    double wall_ns = run_wall_ns(measuring->run);
    figures_named(measuring, "", NULL, 0)[MEASURE_TOTAL].value =
        (double)total->running_ns + (double)total->preempted_ns + (double)total->blocked_ns;
    ARRAY_EACH (place, &profile.places) {
        struct figure *of = figures_of_place(measuring, place);
        of[MEASURE_TOTAL].value += (double)place->cost.weight;
        if (place->is_idle)
            continue;
        add_blocked(of, place->cost, total, wall_ns);
        add_blocked(figures_named(measuring, "", NULL, 0), place->cost, total, wall_ns);
    }
    wait_profile_free(&profile);
}

// A sampled block stands for `sample_bytes`, unless it is larger.
static void add_amount(struct figure *of, struct amount amount, uint64_t sample_bytes) {
    double bytes = (double)amount.bytes;
    double variance = bytes > 0 ? (double)sample_bytes / bytes : 0;
    of[MEASURE_COUNT].value += amount.blocks;
    of[MEASURE_COUNT].sampling += variance * square(amount.blocks);
    of[MEASURE_BYTES].value += bytes;
    of[MEASURE_BYTES].sampling += variance * square(bytes);
}

static void measure_pool(struct measuring *measuring, const struct trace_pool *pool) {
    struct trace *trace = measuring->run->trace;
    struct heap_profile profile = heap_profile_compute(trace, &measuring->run->filter, pool->id);
    const struct amount *sums = profile.pools.items[pool->id].measures;
    if (profile.stacks.count) {
        struct figure *of = figures_named(measuring, pool->name, NULL, 0);
        add_amount(of, sums[HEAP_TOTAL], pool->sample_bytes);
        double peak = (double)sums[HEAP_AT_PEAK].bytes;
        of[MEASURE_PEAK] =
            (struct figure){peak, peak * (double)pool->sample_bytes, square(GUESSED_NOISE * peak)};
    }
    ARRAY_EACH (stack, &profile.stacks) {
        const struct trace_symbol *caller = stack_own_frame(trace, stack->id);
        if (stack->measures[HEAP_TOTAL].blocks > 0)
            add_amount(figures_of_function(measuring, pool->name,
                                           caller ? caller->function : "[no stack]"),
                       stack->measures[HEAP_TOTAL], pool->sample_bytes);
    }
    heap_profile_free(&profile);
}

// The user chose how long to stay attached, and the flight recorder how much to keep. Imported
// samples show neither the start of a run nor its end.
static bool has_own_length(struct trace *trace) {
    if (trace_info(trace, "imported", 0))
        return trace_zone_count(trace) > 0;
    return !trace_info(trace, "attached", 0) && !trace_info(trace, "save", 0) &&
           !trace_info(trace, PERIOD_KEY, 0);
}

bool run_has_kind(struct trace *trace, enum diff_kind kind) {
    static const enum trace_table tables[DIFF_KINDS] = {[DIFF_FRAMES] = TRACE_FRAME_MARKS,
                                                        [DIFF_CALLS] = TRACE_CALLS,
                                                        [DIFF_GPU] = TRACE_GPU_ZONES,
                                                        [DIFF_CPU] = TRACE_SAMPLES};
    if (kind == DIFF_WALL)
        return has_own_length(trace);
    if (kind == DIFF_BLOCKED)
        return trace_has_waits(trace);
    if (kind == DIFF_HEAP)
        return trace_allocation_count(trace) || trace_info(trace, "heap", 0);
    struct counted_events events = counted_events_of(trace);
    if (kind == DIFF_INSTRUCTIONS)
        return counted_event_named(&events, "instructions") != NO_EVENT;
    if (kind == DIFF_EVENTS)
        return run_comparable_events(trace).count;
    if (kind == DIFF_CPU && trace_info(trace, "sample_hz", 0))
        return !trace_sample_event(trace);
    return kind == DIFF_ZONES ? trace_zone_count(trace) : trace_row_count(trace, tables[kind]);
}

static void add_to_row(struct diff_row *row, const struct figure *of, const struct run *run) {
    if (!of[MEASURE_COUNT].value && !of[MEASURE_CPU].value && !of[MEASURE_TOTAL].value &&
        !row->is_sum)
        return;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct moments *moments = &row->changes[measure].sides[run->side];
        double scale = measure < MEASURE_MEAN && measure != MEASURE_PEAK ? run->scale : 1;
        moments_add(moments, of[measure].value * scale);
        moments->sampling += of[measure].sampling * square(scale);
        moments->guessed += of[measure].guessed * square(scale);
    }
}

void run_measure(const struct run *run, enum diff_kind kind, struct diff_table *table) {
    struct measuring measuring = {.run = run, .table = table};
    if (kind == DIFF_WALL)
        measure_wall(&measuring);
    else if (kind == DIFF_BLOCKED)
        measure_blocked(&measuring);
    else if (kind == DIFF_FRAMES)
        measure_frames(&measuring);
    else if (kind == DIFF_ZONES)
        measure_zones(&measuring);
    else if (kind == DIFF_CPU)
        measure_cpu(&measuring);
    else if (diff_is_of_counter(kind))
        measure_counters(&measuring, kind);
    else if (kind != DIFF_HEAP)
        measure_calls(&measuring, kind == DIFF_GPU);
    for (uint32_t id = 1; kind == DIFF_HEAP && id <= trace_last_id(run->trace, TRACE_POOLS); id++)
        measure_pool(&measuring, trace_pool(run->trace, id));
    for (size_t i = 0; i < measuring.by_row.count; i++)
        add_to_row(&table->rows.items[i], measuring.by_row.items[i].of, run);
    ARRAY_FREE(&measuring.by_row);
    ARRAY_FREE(&measuring.key);
}
