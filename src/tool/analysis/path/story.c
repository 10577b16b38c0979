#include "analysis/path/story.h"

#include "analysis/own_code.h"
#include "analysis/sums.h"
#include "analysis/waits/blocking_call.h"
#include "patterns/glob.h"

const char *const path_state_names[PATH_STATES] = {"running", "preempted", "file", "network",
                                                   "sleep",   "fault",     "gpu",  "idle",
                                                   "stalled", "unknown"};

// The functions that samples found on the path hang below a leaf, with this as their state.
#define STATE_SAMPLED PATH_STATES

static uint32_t node_like(struct story *story, const struct story_node *node) {
    uint64_t key[] = {
        map_pair_key(node->parent, node->state << 8 | node->kind << 1 | node->is_wait),
        (uintptr_t)node->name, (uintptr_t)node->zone, (uintptr_t)node->who};
    uint32_t id = interner_add(&story->node_keys, key, sizeof key) - 1;
    if (id == story->nodes.count) {
        ARRAY_PUSH(&story->nodes, *node);
        ARRAY_LAST(&story->nodes)->dur_ns = ARRAY_LAST(&story->nodes)->stack_ns = 0;
    }
    story->nodes.items[id].has_other_threads |= story->nodes.items[id].thread != node->thread;
    return id;
}

struct story story_begin(struct slices *slices, const char *subject_zone) {
    struct story story = {.slices = slices, .subject_zone = subject_zone};
    node_like(&story, &(struct story_node){.is_wait = true, .parent = UINT32_MAX});
    story.nodes.items->parent = 0;
    return story;
}

const char *story_program_of(struct story *story, uint32_t thread) {
    uint32_t process = trace_thread(story->slices->trace, thread)->process;
    ARRAY_EXTEND(&story->programs, (size_t)process + 1);
    if (!story->programs.items[process])
        story->programs.items[process] =
            program_name(story->slices->trace, process, &story->slices->names);
    return story->programs.items[process];
}

// NULL unless the loader has called nothing but itself and the kernel.
static const char *loaders_work(const struct trace *trace, uint32_t stack) {
    const char *work = NULL;
    for (struct stack_walk walk = stack_walk_of(trace, stack); stack_walk_next(&walk);) {
        if (walk.module[0] == '[')
            continue;
        if (!glob_list_matches("*/ld-linux* */ld-2*", walk.module))
            return work;
        if (glob_list_matches("*_dl_relocate_object* _dl_fixup", walk.symbol->function))
            return "dynamic loader: relocation";
        if (glob_list_matches("_dl_map_object* _dl_load_cache_lookup", walk.symbol->function))
            return "dynamic loader: loading libraries";
        work = "dynamic loader";
    }
    return work;
}

// Every wait of some servers goes through the same few functions, which tell nothing.
const struct trace_symbol *story_frame_of(const struct trace *trace, uint32_t stack) {
    static const char plumbing[] = "WaitEventSetWait* WaitLatch* pg_usleep aeApiPoll uv__io_poll";
    const struct trace_symbol *symbol = stack_named_users_frame(trace, stack);
    symbol = symbol ? symbol : stack_users_frame(trace, stack);
    struct stack_walk walk = stack_walk_as_shown(trace, stack);
    while (symbol && walk.symbol != symbol && stack_walk_next(&walk))
        continue;
    while (symbol && glob_list_matches(plumbing, symbol->function) && stack_walk_next(&walk))
        symbol = walk.symbol;
    return symbol;
}

const char *story_function_of(struct story *story, uint32_t stack) {
    const struct trace *trace = story->slices->trace;
    ARRAY_EXTEND(&story->functions, (size_t)stack + 1);
    const char **name = &story->functions.items[stack];
    if (!*name && !(*name = loaders_work(trace, stack))) {
        const struct trace_symbol *symbol = story_frame_of(trace, stack);
        uint32_t caller = symbol ? 0 : blocking_call_of(trace, stack).caller;
        symbol = symbol ? symbol : stack_own_frame(trace, caller ? caller : stack);
        *name = symbol && !function_is_nameless(symbol->function) ? symbol->function : "";
    }
    return **name ? *name : NULL;
}

static const char *zone_of_nest(const struct story *story, uint32_t nest) {
    const char *name =
        trace_site(story->slices->trace, story->slices->nests.items[nest].site)->name;
    return *name && !(story->subject_zone && strcmp(name, story->subject_zone) == 0) ? name : NULL;
}

const char *story_zone_at(const struct story *story, const struct slice *slice, uint32_t thread,
                          int64_t time_ns) {
    return zone_of_nest(story, slice_nest_at(slice, thread, time_ns));
}

static void offer_stack(struct story_node *node, uint32_t stack, int64_t stack_ns) {
    if (stack && stack_ns > node->stack_ns) {
        node->stack = stack;
        node->stack_ns = stack_ns;
    }
}

// A queue of threads at one lock is one step of the story.
uint32_t story_wait_node(struct story *story, uint32_t parent, const struct slice_wait *wait,
                         const struct edge *edge) {
    struct trace *trace = story->slices->trace;
    const struct trace_thread *thread = trace_thread(trace, edge->thread);
    bool is_main = thread->tid == trace_process(trace, thread->process)->pid;
    struct story_node node = {
        .parent = parent,
        .is_wait = true,
        .is_lock = wait_is_for_lock(trace, wait, edge),
        .kind = edge->is_exit && wait->kind != WAIT_FOR_PIPE ? WAIT_FOR_CHILD : wait->kind,
        .name = target_of_wait(story->slices, wait),
        .who = is_main || !*thread->name ? story_program_of(story, edge->thread) : thread->name,
        .thread = edge->thread};
    // Each future or pipe of a program has a number of its own.
    if (!node.is_lock && node.name && glob_list_matches("pipe:* 0x* eventfd*", node.name))
        node.name = NULL;
    struct story_node *above = &story->nodes.items[parent];
    if (parent && node.is_lock && above->is_lock && above->name == node.name) {
        node.parent = above->parent;
    }
    uint32_t id = node_like(story, &node);
    offer_stack(&story->nodes.items[id], wait->stack, wait->end_ns - wait->start_ns);
    return id;
}

void story_add_leaf(struct story *story, struct story_node leaf) {
    uint32_t id = node_like(story, &leaf);
    add_capped(&story->nodes.items[id].dur_ns, leaf.dur_ns);
    offer_stack(&story->nodes.items[id], leaf.stack, leaf.dur_ns);
}

static void add_samples(struct story *story, uint32_t leaf, const struct slice *slice,
                        uint32_t thread, int64_t from_ns, int64_t to_ns) {
    const struct slice_sample *samples = slice->samples.items;
    for (size_t i = SLICE_FIND(&slice->samples, thread, from_ns);
         i < slice->samples.count && samples[i].thread == thread && samples[i].start_ns < to_ns;
         i++) {
        uint32_t id = node_like(
            story, &(struct story_node){.parent = leaf,
                                        .state = STATE_SAMPLED,
                                        .name = story_function_of(story, samples[i].stack)});
        struct story_node *node = &story->nodes.items[id];
        add_capped(&node->sampled_ns, samples[i].weight_ns);
        add_capped(&story->nodes.items[leaf].sampled_ns, samples[i].weight_ns);
        // A vote by majority, which needs no count for each stack.
        node->stack = node->stack_ns > 0 ? node->stack : samples[i].stack;
        node->stack_ns += node->stack == samples[i].stack ? 1 : -1;
    }
}

void story_add_running(struct story *story, uint32_t parent, const struct slice *slice,
                       const struct path_step *step) {
    size_t next = SLICE_FIND(&slice->zones, step->thread, step->start_ns + step->dur_ns);
    for (int64_t to_ns = step->start_ns + step->dur_ns; to_ns > step->start_ns; next--) {
        const struct slice_zone *zone = next ? &slice->zones.items[next - 1] : NULL;
        zone = zone && zone->thread == step->thread ? zone : NULL;
        int64_t from_ns = zone ? max_i64(zone->start_ns, step->start_ns) : step->start_ns;
        uint32_t leaf = node_like(
            story, &(struct story_node){.parent = parent,
                                        .zone = zone ? zone_of_nest(story, zone->nest) : NULL,
                                        .who = story_program_of(story, step->thread)});
        add_capped(&story->nodes.items[leaf].dur_ns, to_ns - from_ns);
        add_samples(story, leaf, slice, step->thread, from_ns, to_ns);
        to_ns = from_ns;
    }
}

void story_note_step(struct story *story, const struct path_step *step) {
    const struct lifetimes *lifetimes = &story->slices->lifetimes;
    uint32_t process =
        lifetimes_last_image(lifetimes, trace_thread(lifetimes->trace, step->thread)->process);
    int64_t end_ns = step->start_ns + step->dur_ns;
    if (!map_get(&story->part_numbers, process)) {
        ARRAY_PUSH(&story->processes, (struct process_part){process, step->start_ns, end_ns, 0});
        map_put(&story->part_numbers, process, story->processes.count);
    }
    struct process_part *part = &story->processes.items[map_get(&story->part_numbers, process) - 1];
    part->first_ns = min_i64(part->first_ns, step->start_ns);
    part->last_ns = max_i64(part->last_ns, end_ns);
    add_capped(&part->dur_ns, step->dur_ns);
    if (!story->keeps_steps)
        return;
    struct path_step *steps = story->steps.items;
    size_t last = story->steps.count - 1;
    if (story->steps.count && steps[last].thread == step->thread &&
        steps[last].state == step->state)
        steps[last] = (struct path_step){step->start_ns, step->dur_ns + steps[last].dur_ns,
                                         step->thread, step->state};
    else
        ARRAY_PUSH(&story->steps, *step);
}

// Running time in a zone goes by the zone, which gets its main function's stack. Outside zones the
// functions share it as their samples do, and take the leaf's place. It keeps the share of the many
// small ones.
static void share_out_samples(struct story *story) {
    enum { SMALL_IN_LEAF = 10, SMALL_IN_ALL = 50 };
    int64_t total_ns = 0;
    ARRAY_EACH (node, &story->nodes)
        add_capped(&total_ns, node->dur_ns);
    ARRAY_EACH (node, &story->nodes) {
        const struct story_node *leaf = &story->nodes.items[node->parent];
        if (node->state == STATE_SAMPLED && !leaf->zone &&
            node->sampled_ns < leaf->sampled_ns / SMALL_IN_LEAF &&
            node->sampled_ns < total_ns / SMALL_IN_ALL)
            node->name = NULL;
    }
    for (size_t id = story->nodes.count; story->nodes.items && id--;) {
        struct story_node *node = &story->nodes.items[id],
                          *leaf = &story->nodes.items[node->parent];
        if (node->state != STATE_SAMPLED)
            continue;
        node->state = STATE_RUNNING;
        if (leaf->zone) {
            offer_stack(leaf, node->stack, node->sampled_ns);
            continue;
        }
        if (!node->name)
            continue;
        node->dur_ns = node->sampled_ns >= leaf->sampled_ns
                           ? leaf->dur_ns
                           : (int64_t)((double)leaf->dur_ns * (double)node->sampled_ns /
                                       (double)leaf->sampled_ns);
        leaf->dur_ns -= node->dur_ns;
        leaf->sampled_ns -= node->sampled_ns;
        node->parent = leaf->parent;
        node->who = leaf->who;
    }
}

static void add_cause(struct story *story, struct interner *keys, const struct story_node *leaf) {
    bool goes_by_zone = leaf->zone && (leaf->state == STATE_RUNNING || leaf->state == STATE_SLEEP);
    const char *name = goes_by_zone ? leaf->zone : leaf->name ? leaf->name : leaf->who;
    name = interner_keep(&story->slices->names, name ? name : "");
    uint64_t key[] = {leaf->state, (uintptr_t)name};
    uint32_t number = interner_add(keys, key, sizeof key);
    if (number > story->causes.count)
        ARRAY_PUSH(&story->causes, (struct cause){.state = leaf->state, .name = name});
    struct cause *cause = &story->causes.items[number - 1];
    add_capped(&cause->dur_ns, leaf->dur_ns);
    if (leaf->dur_ns > cause->largest_ns) {
        cause->largest_ns = leaf->dur_ns;
        cause->stack = leaf->stack;
        cause->is_program = !goes_by_zone && !leaf->name;
    }
}

static int compare_causes(const void *first, const void *second) {
    const struct cause *a = first, *b = second;
    return a->dur_ns != b->dur_ns ? COMPARE(b->dur_ns, a->dur_ns) : strcmp(a->name, b->name);
}

static int compare_parts(const void *first, const void *second) {
    return COMPARE(((const struct process_part *)first)->first_ns,
                   ((const struct process_part *)second)->first_ns);
}

// A parent comes before its children.
void story_finish(struct story *story) {
    share_out_samples(story);
    struct interner keys = {0};
    for (size_t id = story->nodes.count; --id;) {
        const struct story_node *node = &story->nodes.items[id];
        if (!node->is_wait && node->dur_ns > 0)
            add_cause(story, &keys, node);
        add_capped(&story->nodes.items[node->parent].dur_ns, node->dur_ns);
    }
    interner_free(&keys);
    ARRAY_SORT(&story->causes, compare_causes);
    ARRAY_SORT(&story->processes, compare_parts);
}

void story_free(struct story *story) {
    ARRAY_FREE(&story->steps);
    ARRAY_FREE(&story->nodes);
    ARRAY_FREE(&story->causes);
    ARRAY_FREE(&story->processes);
    ARRAY_FREE(&story->functions);
    ARRAY_FREE(&story->programs);
    interner_free(&story->node_keys);
    map_free(&story->part_numbers);
}
