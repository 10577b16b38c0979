// Walks back from the end of a subject. At each wait it goes on in whoever ended it, so each moment
// belongs to one thread. What a lock's holder did before it took the lock has held up nobody, so
// from there the walk returns to the waiter.
#include "analysis/calls/gl_work.h"
#include "analysis/path/preemption.h"
#include "analysis/path/story.h"
#include "analysis/selection.h"
#include "analysis/sums.h"
#include "analysis/waits/idleness.h"
#include "analysis/waits/wait_index.h"
#include "analysis/waits/wait_kinds.h"
#include "patterns/glob.h"

enum {
    DEEPEST_STORY = 12,
    MOST_HOPS_AT_ONCE = 64,     // more can only be a ring, in a damaged file
    LONGEST_WAKEUP_NS = 500000, // of a CPU that was idle
};

// Where the story stands: with a thread that is being walked, or with one that waits for it.
struct place {
    uint64_t thread; // across execs
    uint32_t node, depth;
    bool is_inferred;
    // At this time the walk returns to the waiter of that number, from 1; if that is not 0.
    int64_t return_ns;
    size_t return_to;
    // Of a waiter: its thread, and the earliest time at which it can take over.
    uint32_t id;
    int64_t free_since_ns;
};

struct walk {
    struct story *story;
    struct slices *slices;
    struct slice *slice;
    const struct subject *subject;
    bool has_waits, has_hooks;
    uint32_t thread;
    int64_t time_ns;
    unsigned hops_at_once;
    struct place place;
    ARRAY(struct place) waiters;
    struct map waiter_numbers; // by thread across execs
};

// The step that ends now, cut to the subject. It may be empty.
static struct path_step take_step(struct walk *walk, int64_t start_ns, enum path_state state) {
    start_ns = min_i64(max_i64(start_ns, walk->place.return_ns), walk->time_ns);
    struct path_step step = {start_ns, walk->time_ns - start_ns, walk->thread, state};
    if (!step.dur_ns)
        return step;
    walk->time_ns = start_ns;
    walk->hops_at_once = 0;
    story_note_step(walk->story, &step);
    add_capped(&walk->story->inferred_ns, walk->place.is_inferred ? step.dur_ns : 0);
    return step;
}

static void take_leaf(struct walk *walk, int64_t start_ns, struct story_node leaf) {
    leaf.parent = walk->place.node;
    leaf.dur_ns = take_step(walk, start_ns, leaf.state).dur_ns;
    if (leaf.dur_ns)
        story_add_leaf(walk->story, leaf);
}

static void take_unknown(struct walk *walk, int64_t start_ns, enum unknown_reason reason,
                         struct story_node leaf) {
    int64_t end_ns = walk->time_ns;
    leaf.state = STATE_UNKNOWN;
    take_leaf(walk, start_ns, leaf);
    add_capped(&walk->story->unknown_ns[reason], end_ns - walk->time_ns);
}

static void take_lost(struct walk *walk, int64_t start_ns) {
    take_unknown(walk, start_ns, LACKS_RECORDS, (struct story_node){.name = "lost records"});
}

static void take_running(struct walk *walk, int64_t start_ns) {
    if (!walk->has_waits && !walk->has_hooks &&
        !slice_shows_running(walk->slice, walk->thread, start_ns, walk->time_ns)) {
        take_unknown(walk, start_ns, LACKS_SWITCHES, (struct story_node){.name = "not recorded"});
    } else if (slices_lack_switches(walk->slices, start_ns, walk->time_ns)) {
        take_lost(walk, start_ns);
    } else {
        struct path_step step = take_step(walk, start_ns, STATE_RUNNING);
        story_add_running(walk->story, walk->place.node, walk->slice, &step);
    }
}

struct turns {
    struct walk *walk;
    bool are_added;
    int64_t dur_ns;
};

static bool add_turn(void *context, uint32_t thread, int64_t dur_ns) {
    struct turns *turns = context;
    struct story *story = turns->walk->story;
    turns->dur_ns += dur_ns;
    if (turns->are_added)
        story_add_leaf(story, (struct story_node){.parent = turns->walk->place.node,
                                                  .state = STATE_PREEMPTED,
                                                  .name = story_program_of(story, thread),
                                                  .thread = thread,
                                                  .dur_ns = dur_ns});
    return true;
}

static void take_preempted(struct walk *walk, const struct slice_wait *wait, int64_t start_ns) {
    struct path_step step = take_step(walk, start_ns, STATE_PREEMPTED);
    struct turns turns = {walk, true, 0};
    preemption_visit(walk->slices, walk->slice, wait, step.start_ns, step.start_ns + step.dur_ns,
                     add_turn, &turns);
    int64_t rest_ns = step.dur_ns - turns.dur_ns;
    if (rest_ns > 0)
        story_add_leaf(walk->story, (struct story_node){.parent = walk->place.node,
                                                        .state = STATE_PREEMPTED,
                                                        .name = rest_ns > LONGEST_WAKEUP_NS
                                                                    ? "a task outside the recording"
                                                                    : "the scheduler",
                                                        .dur_ns = rest_ns});
}

static void return_to(struct walk *walk, size_t number) {
    walk->place = walk->waiters.items[number - 1];
    while (walk->waiters.count >= number)
        map_remove(&walk->waiter_numbers, walk->waiters.items[--walk->waiters.count].thread);
}

// The end of its last wait that another thread may have ended.
static int64_t free_since_ns(const struct slice *slice, const struct slice_wait *wait) {
    for (int looks = 0; wait > slice->waits.items && wait[-1].thread == wait->thread; looks++) {
        wait--;
        if (looks == MOST_HOPS_AT_ONCE || (!wait->is_preempted && wait->kind != WAIT_FOR_TIME))
            return wait->end_ns;
    }
    return slice->from_ns;
}

// The story comes back to a thread that is waiting further out. `wait` is NULL at a thread's start.
static void hop(struct walk *walk, const struct slice_wait *wait, const struct edge *edge) {
    struct trace *trace = walk->slices->trace;
    uint64_t thread = thread_across_execs(trace, edge->thread);
    size_t number = map_get(&walk->waiter_numbers, thread);
    walk->place.id = walk->thread;
    walk->thread = edge->thread;
    walk->hops_at_once++;
    if (number)
        return_to(walk, number);
    if (thread == walk->place.thread)
        return;
    bool is_bounded =
        wait && wait_is_for_turn(trace, wait, edge) && wait->start_ns > walk->place.return_ns;
    walk->place.free_since_ns = is_bounded ? free_since_ns(walk->slice, wait) : 0;
    ARRAY_PUSH(&walk->waiters, walk->place);
    map_put(&walk->waiter_numbers, walk->place.thread, walk->waiters.count);
    uint32_t parent = walk->place.node;
    if (walk->place.depth >= DEEPEST_STORY)
        parent = walk->story->nodes.items[parent].parent;
    uint32_t node =
        story_wait_node(walk->story, parent, wait ? wait : &(struct slice_wait){0}, edge);
    walk->place.depth += walk->story->nodes.items[node].parent == walk->place.node;
    walk->place.thread = thread;
    walk->place.node = node;
    walk->place.is_inferred |= edge->is_inferred;
    if (is_bounded) {
        walk->place.return_ns = wait->start_ns;
        walk->place.return_to = walk->waiters.count;
    }
}

// A holder that was blocked as the wait for its lock began had the lock all through that wait.
static void follow_holder_further(struct walk *walk, const struct slice_wait *wait) {
    struct place *place = &walk->place;
    if (!place->return_to || place->return_to != walk->waiters.count ||
        wait->kind == WAIT_FOR_MUTEX)
        return;
    const struct place *waiter = ARRAY_LAST(&walk->waiters);
    place->return_ns =
        min_i64(place->return_ns,
                max_i64(wait->start_ns, max_i64(waiter->free_since_ns, waiter->return_ns)));
}

static const char *const kind_names[WAIT_KINDS] = {
    [WAIT_FOR_UNKNOWN] = "a wait",        [WAIT_FOR_MUTEX] = "a lock",
    [WAIT_FOR_CONDITION] = "a condition", [WAIT_FOR_SEMAPHORE] = "a semaphore",
    [WAIT_FOR_FUTEX] = "a futex",         [WAIT_FOR_BARRIER] = "a barrier",
    [WAIT_FOR_THREAD] = "a thread's end", [WAIT_FOR_CHILD] = "a child's end",
    [WAIT_FOR_SIGNAL] = "a signal",       [WAIT_FOR_RING] = "io_uring",
    [WAIT_FOR_FILE] = "a file",           [WAIT_FOR_FILE_LOCK] = "a file's lock",
    [WAIT_FOR_PIPE] = "a pipe",           [WAIT_FOR_EVENT] = "an eventfd",
    [WAIT_FOR_SOCKET] = "a socket",       [WAIT_FOR_GPU] = "the GL driver"};

static enum path_state state_of_kind(enum trace_wait_kind kind) {
    return kind == WAIT_FOR_FILE || kind == WAIT_FOR_RING ? STATE_FILE
           : kind == WAIT_FOR_SOCKET                      ? STATE_NETWORK
           : kind == WAIT_FOR_TIME                        ? STATE_SLEEP
           : kind == WAIT_FOR_PAGE                        ? STATE_FAULT
           : kind == WAIT_FOR_GPU                         ? STATE_GPU
                                                          : STATE_UNKNOWN;
}

// A client's loop looks like a server's, so the socket decides. A sleep is the program's own doing.
static bool awaits_work(struct walk *walk, const struct slice_wait *wait, const char *target) {
    static const char served[] = "listening?on?* *,?listening *,?a?client*";
    if (!walk->story->may_be_idle || !wait->stack || (target && !glob_list_matches(served, target)))
        return false;
    struct idleness *idleness = idleness_of(walk->slices->trace);
    struct blocking_call call;
    idleness_point_of(idleness, wait->stack, &call);
    uint32_t nest = slice_nest_at(walk->slice, wait->thread, walk->time_ns - 1);
    struct trace_wait row = {.time_ns = wait->start_ns,
                             .thread = wait->thread,
                             .dur_ns = wait->end_ns - wait->start_ns,
                             .stack = wait->stack};
    return (call.awaited == AWAITS_INPUT || call.awaited == AWAITS_CALLER) &&
           idleness_says_idle(idleness, &row, walk->slices->nests.items[nest].site);
}

// For a wait that no thread is known to have ended.
static void take_wait(struct walk *walk, const struct slice_wait *wait, int64_t start_ns) {
    struct story *story = walk->story;
    struct wait_meaning meaning = *wait_meaning_of(walk->slices->trace, wait->stack);
    const char *zone = story_zone_at(story, walk->slice, walk->thread, walk->time_ns - 1);
    struct gl_function call = gl_function_named(zone ? zone : "");
    meaning.is_in_gl |= call.is_graphics;
    meaning.is_in_vulkan |= call.is_graphics && call.api == TRACE_GPU_VULKAN;
    enum trace_wait_kind kind =
        meaning.is_in_gl && wait->kind != WAIT_FOR_PAGE ? WAIT_FOR_GPU : wait->kind;
    const char *target = kind == WAIT_FOR_GPU ? NULL : target_of_wait(walk->slices, wait);
    struct story_node leaf = {.kind = kind,
                              .state = state_of_kind(kind),
                              .name = target ? target
                                      : kind == WAIT_FOR_GPU && meaning.is_in_vulkan
                                          ? "the Vulkan driver"
                                      : kind_names[kind] ? kind_names[kind]
                                                         : story_function_of(story, wait->stack),
                              .zone = zone,
                              .who = story_program_of(story, walk->thread),
                              .stack = wait->stack};
    if (slices_lack_switches(walk->slices, wait->start_ns, wait->end_ns) ||
        slices_lack_calls(walk->slices, wait->start_ns, wait->end_ns))
        take_lost(walk, start_ns);
    else if (awaits_work(walk, wait, target))
        take_leaf(walk, start_ns,
                  (struct story_node){.state = STATE_IDLE,
                                      .name = story_function_of(story, wait->stack),
                                      .who = leaf.who,
                                      .stack = wait->stack});
    else if (leaf.state == STATE_UNKNOWN)
        take_unknown(walk, start_ns, walk->has_hooks ? LACKS_WAKER : LACKS_WAITS, leaf);
    else
        take_leaf(walk, start_ns, leaf);
}

// From the wake to the end of the wait, the thread could have run. But data may be on its way for a
// while, and a process takes time to die.
static void take_latency(struct walk *walk, const struct slice_wait *wait,
                         const struct edge *edge) {
    struct turns turns = {walk, false, 0};
    if (wait->kind == WAIT_FOR_SOCKET)
        preemption_visit(walk->slices, walk->slice, wait, edge->time_ns, walk->time_ns, add_turn,
                         &turns);
    int64_t dur_ns = walk->time_ns - edge->time_ns;
    if (wait->kind == WAIT_FOR_SOCKET && !edge->is_exit &&
        dur_ns - turns.dur_ns > 10 * LONGEST_WAKEUP_NS)
        take_wait(walk, wait, edge->time_ns);
    else if (!edge->is_exit)
        take_preempted(walk, wait, edge->time_ns);
    if (walk->time_ns <= walk->place.return_ns)
        return;
    hop(walk, wait, edge);
    take_leaf(walk, edge->time_ns, (struct story_node){.name = "the kernel, ending the process"});
}

// A flow's steps show where its work came from, also without --waits.
static struct edge edge_of_flow(const struct walk *walk, const struct slice_wait *wait) {
    const struct flow_step *steps = walk->subject->steps;
    for (size_t i = 1; i < walk->subject->step_count; i++)
        if (steps[i].thread == wait->thread && steps[i - 1].thread != wait->thread &&
            steps[i].time_ns >= wait->end_ns && steps[i - 1].time_ns <= wait->end_ns &&
            steps[i - 1].time_ns >= wait->start_ns && wait->kind == WAIT_FOR_UNKNOWN)
            return (struct edge){steps[i - 1].time_ns, steps[i - 1].thread, .is_inferred = true};
    return (struct edge){0};
}

static void take_blocked(struct walk *walk, const struct slice_wait *wait) {
    struct edge edge = {0};
    follow_holder_further(walk, wait);
    if (wait->end_ns == walk->time_ns && walk->hops_at_once < MOST_HOPS_AT_ONCE) {
        edge = edge_of_wait(walk->slices, walk->slice, wait);
        edge = edge.thread ? edge : edge_of_flow(walk, wait);
    }
    if (edge.thread)
        take_latency(walk, wait, &edge);
    else
        take_wait(walk, wait, wait->start_ns);
}

static void take_start(struct walk *walk) {
    struct edge edge = edge_of_start(walk->slices, walk->slice, walk->thread);
    if (!edge.thread || walk->hops_at_once >= MOST_HOPS_AT_ONCE) {
        take_unknown(walk, INT64_MIN, walk->has_hooks ? LACKS_WAKER : LACKS_WAITS,
                     (struct story_node){.name = "before the thread was seen"});
        return;
    }
    take_leaf(walk, edge.time_ns, (struct story_node){.name = "the kernel, starting it"});
    hop(walk, NULL, &edge);
}

static void step_back(struct walk *walk) {
    while (walk->time_ns <= walk->place.return_ns) {
        return_to(walk, walk->place.return_to);
        walk->thread = walk->place.id;
    }
    const struct trace_thread *thread = trace_thread(walk->slices->trace, walk->thread);
    bool is_at_start = walk->time_ns <= thread->start_ns;
    struct slice *slice = walk->slice = slice_at(walk->slices, walk->time_ns - !is_at_start);
    const struct slice_wait *wait = slice_wait_before(slice, walk->thread, walk->time_ns);
    int64_t floor_ns = max_i64(slice->from_ns, thread->start_ns);
    if (is_at_start)
        take_start(walk);
    else if (!wait || wait->end_ns < walk->time_ns)
        take_running(walk, wait ? max_i64(wait->end_ns, floor_ns) : floor_ns);
    else if (wait->is_preempted)
        take_preempted(walk, wait, max_i64(wait->start_ns, floor_ns));
    else if (slice_has_stall_at(slice, walk->thread, wait->start_ns / 2 + wait->end_ns / 2))
        take_leaf(walk, wait->start_ns,
                  (struct story_node){.state = STATE_STALLED, .name = "the recorder"});
    else
        take_blocked(walk, wait);
}

void story_add_path(struct story *story, const struct subject *subject) {
    struct trace *trace = story->slices->trace;
    struct walk walk = {
        .story = story,
        .slices = story->slices,
        .subject = subject,
        .has_waits = trace_has_waits(trace),
        .has_hooks = trace_info(trace, "waits", 0),
        .thread = subject->thread,
        .time_ns = subject->start_ns + subject->dur_ns,
        .place = {thread_across_execs(trace, subject->thread), .return_ns = subject->start_ns}};
    story->nodes.items->thread = subject->thread;
    while (walk.time_ns > subject->start_ns && !trace_is_interrupted(trace))
        step_back(&walk);
    ARRAY_FREE(&walk.waiters);
    map_free(&walk.waiter_numbers);
}
