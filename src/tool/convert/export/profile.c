#include "convert/export/profile.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/heap/residence.h"
#include "analysis/numbering.h"
#include "analysis/zones/zone_tree.h"
#include "trace/counted_events.h"
#include "trace/shown_stacks.h"
#include "trace/zones.h"

struct builder {
    struct profile *profile;
    const struct export_options *options;
    struct map nodes_by_stack, nodes_by_label, places_by_location, contexts, labels;
    struct trace_zone_finder *finder; // or NULL
    uint32_t thread, zone,
        context; // of what is being added; the last numbers the pairs of the other two
    ARRAY(uint32_t) unresolved;
};

static uint32_t add_place(struct profile *profile, struct place place) {
    ARRAY_PUSH(&profile->places, place);
    return (uint32_t)profile->places.count - 1;
}

static uint32_t add_node(struct profile *profile, uint32_t caller, uint32_t place) {
    ARRAY_PUSH(&profile->nodes, (struct profile_node){.caller = caller, .place = place});
    return (uint32_t)profile->nodes.count - 1;
}

static uint32_t add_label(struct profile *profile, const char *name, const char *file,
                          uint32_t line) {
    return add_place(profile,
                     (struct place){.label = {.function = name, .file = file, .line = line}});
}

static uint32_t place_of(struct builder *builder, uint32_t location) {
    if (!map_get(&builder->places_by_location, location))
        map_put(&builder->places_by_location, location,
                location ? add_place(builder->profile, (struct place){.location = location})
                         : add_label(builder->profile, "[unknown]", "", 0));
    return (uint32_t)map_get(&builder->places_by_location, location);
}

static uint32_t node_of_stack(struct builder *builder, uint32_t stack) {
    const struct trace *trace = builder->profile->trace;
    uint32_t node = 0;
    stack = trace_shown_stack(trace, stack);
    for (; stack && !(node = (uint32_t)map_get(&builder->nodes_by_stack,
                                               map_pair_key(builder->context, stack)));
         stack = trace_stack(trace, stack)->caller)
        ARRAY_PUSH(&builder->unresolved, stack);
    while (builder->unresolved.count) {
        stack = builder->unresolved.items[--builder->unresolved.count];
        node = add_node(builder->profile, node,
                        place_of(builder, trace_stack(trace, stack)->location));
        builder->profile->nodes.items[node].thread = builder->thread;
        map_put(&builder->nodes_by_stack, map_pair_key(builder->context, stack), node);
    }
    return node;
}

// `label` stands in for stack 0.
static int64_t *values_of(struct builder *builder, uint32_t stack, const char *label) {
    struct profile *profile = builder->profile;
    uint64_t key = map_pair_key(builder->context, stack ? 0 : number_name(&builder->labels, label));
    if (!stack && !map_get(&builder->nodes_by_label, key))
        map_put(&builder->nodes_by_label, key,
                add_node(profile, 0, add_label(profile, label, "", 0)));
    size_t index = stack ? node_of_stack(builder, stack) : map_get(&builder->nodes_by_label, key);
    struct profile_node *node = &profile->nodes.items[index];
    node->thread = builder->thread;
    node->zone = builder->zone;
    return node->values;
}

// pprof has labels for both, and folded stacks may start with the thread.
static void enter_context(struct builder *builder, uint32_t thread, int64_t time_ns,
                          bool has_moment) {
    if (builder->options->format != EXPORT_PPROF && !builder->options->is_by_thread)
        return;
    builder->thread = thread;
    builder->zone = builder->finder && has_moment
                        ? trace_zone_finder_site(builder->finder, thread, time_ns)
                        : 0;
    builder->context = number_key(&builder->contexts, map_pair_key(thread, builder->zone));
}

static void add_cost(int64_t *values, struct cost cost) {
    add_capped(&values[0], (int64_t)cost.count);
    add_capped(&values[1], cost.weight);
}

static void add_cpu_time(void *builder, const struct cpu_time *time) {
    enter_context(builder, time->sample.thread, time->sample.time_ns, time->source == CPU_SAMPLED);
    add_cost(values_of(builder, time->sample.stack, time->label ? time->label : "[unknown]"),
             time->cost);
}

static void gather_cpu(struct builder *builder) {
    cpu_time_walk(builder->profile->trace, &TRACE_EVERYTHING, add_cpu_time, builder);
}

static void gather_waits(struct builder *builder) {
    struct trace_rows *rows =
        trace_rows_open(builder->profile->trace, TRACE_WAITS, &TRACE_EVERYTHING);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));) {
        enter_context(builder, wait->thread, wait->time_ns, true);
        add_cost(values_of(builder, wait->stack,
                           wait->preempted ? "[preempted]" : "[blocked, no stack]"),
                 (struct cost){wait->dur_ns, 1});
    }
    trace_rows_close(rows);
}

static void gather_heap(struct builder *builder) {
    static const enum heap_measure measures[] = {HEAP_TOTAL, HEAP_GROWTH, HEAP_AT_PEAK};
    struct trace *trace = builder->profile->trace;
    uint32_t pool = builder->options->pool ? builder->options->pool : heap_usual_pool(trace);
    struct heap_profile heap = heap_profile_compute(trace, &TRACE_EVERYTHING, pool);
    ARRAY_EACH (stack, &heap.stacks) {
        for (size_t i = 0; i < COUNT_OF(measures); i++) {
            struct amount amount = stack->measures[measures[i]];
            add_cost(values_of(builder, stack->id, "[unknown]") + 2 * i,
                     (struct cost){amount.bytes, (uint64_t)amount_blocks(amount)});
        }
    }
    ARRAY_EACH (other, &heap.pools)
        if (other->id && other->id != pool)
            builder->options->notice("left out the pool '%s': --pool exports it",
                                     trace_pool(trace, other->id)->name);
    heap_profile_free(&heap);
}

static void gather_faults(struct builder *builder) {
    struct map faults = page_faults_by_stack(builder->profile->trace, &TRACE_EVERYTHING);
    MAP_EACH (entry, &faults)
        add_capped(values_of(builder, (uint32_t)entry->key, "[unknown]"), (int64_t)entry->value);
    map_free(&faults);
}

static void gather_zones(struct builder *builder) {
    struct profile *profile = builder->profile;
    struct call_tree tree = zone_tree_compute(profile->trace, &TRACE_EVERYTHING, SIZE_MAX);
    ARRAY_EACH (function, &tree.functions)
        add_label(profile, function->name, function->file, function->line);
    for (size_t i = 1; i < tree.nodes.all.count; i++) {
        const struct call_node *node = &tree.nodes.all.items[i];
        add_node(profile, node->parent, node->function + 1);
        add_cost(ARRAY_LAST(&profile->nodes)->values, node->self);
    }
    call_tree_free(&tree);
}

static const struct recipe {
    void (*gather)(struct builder *builder);
    const char *if_empty;
    struct profile_value values[PROFILE_MOST_VALUES];
    size_t usual_value;
} recipes[] = {
    [PROFILE_CPU] = {gather_cpu, "CPU samples", {{"samples", "count"}, {"cpu", "nanoseconds"}}, 1},
    [PROFILE_WAITS] = {gather_waits, "waits", {{"waits", "count"}, {"delay", "nanoseconds"}}, 1},
    [PROFILE_HEAP] = {gather_heap,
                      "allocations: record with --heap",
                      {{"alloc_objects", "count"},
                       {"alloc_space", "bytes"},
                       {"inuse_objects", "count"},
                       {"inuse_space", "bytes"},
                       {"peak_objects", "count"},
                       {"peak_space", "bytes"}},
                      1},
    [PROFILE_FAULTS] = {gather_faults,
                        "page faults of --memory; those of --sample-event are the profile cpu",
                        {{"faults", "count"}},
                        0},
    [PROFILE_ZONES] = {gather_zones, "zones", {{"zones", "count"}, {"self", "nanoseconds"}}, 1},
};

static bool choose_value(struct profile *profile, const char *name, struct error *error) {
    char names[128] = "";
    for (size_t i = 0, length = 0; i < profile->value_count; i++) {
        profile->chosen_value = i;
        if (strcmp(profile->values[i].name, name) == 0)
            return true;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   profile->values[i].name);
    }
    return error_set(error, "this profile has no value '%s', only %s", name, names);
}

static enum profile_kind usual_kind(const struct trace *trace) {
    return !trace_row_count(trace, TRACE_SAMPLES) && trace_zone_count(trace) ? PROFILE_ZONES
                                                                             : PROFILE_CPU;
}

bool profile_build(struct profile *profile, struct trace *trace,
                   const struct export_options *options, struct error *error) {
    enum profile_kind kind =
        options->profile == PROFILE_USUAL ? usual_kind(trace) : options->profile;
    const struct recipe *recipe = &recipes[kind];
    // Readers of folded stacks take the number for samples unless they are told otherwise.
    bool counts_samples = kind == PROFILE_CPU && options->format == EXPORT_FOLDED;
    *profile =
        (struct profile){.trace = trace, .chosen_value = counts_samples ? 0 : recipe->usual_value};
    memcpy(profile->values, recipe->values, sizeof profile->values);
    if (kind == PROFILE_CPU && trace_sample_event(trace))
        profile->values[profile->chosen_value = 1] =
            (struct profile_value){trace_sample_event(trace), "count"};
    while (profile->value_count < PROFILE_MOST_VALUES && recipe->values[profile->value_count].name)
        profile->value_count++;
    if (options->value && !choose_value(profile, options->value, error))
        return false;
    if (options->is_by_thread && kind > PROFILE_WAITS)
        return error_set(
            error, "--by-thread is for the profiles cpu and waits: choose threads with --thread");
    ARRAY_EXTEND(&profile->places, 1);
    ARRAY_EXTEND(&profile->nodes, 1);
    struct builder builder = {.profile = profile, .options = options};
    if (options->format == EXPORT_PPROF && kind <= PROFILE_WAITS && trace_zone_count(trace))
        builder.finder = trace_zone_finder_open(trace, &TRACE_EVERYTHING);
    recipe->gather(&builder);
    if (builder.finder)
        trace_zone_finder_close(builder.finder);
    map_free(&builder.contexts);
    map_free(&builder.labels);
    map_free(&builder.nodes_by_stack);
    map_free(&builder.nodes_by_label);
    map_free(&builder.places_by_location);
    ARRAY_FREE(&builder.unresolved);
    return profile->nodes.count > 1 ||
           error_set(error, "the trace, or the part chosen, has no %s", recipe->if_empty);
}

void profile_free(struct profile *profile) {
    ARRAY_FREE(&profile->places);
    ARRAY_FREE(&profile->nodes);
}
