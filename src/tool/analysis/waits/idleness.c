#include "analysis/waits/idleness.h"

#include "analysis/stack_walk.h"
#include "analysis/waits/gl_waits.h"
#include "analysis/waits/peer_work.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "trace/zones.h"

enum verdict { NO_EVIDENCE = 1, AWAITS_WORK, HELD_UP };

// On average. Longer waits for completions had none under way.
#define SLOWEST_IO_NS (100 * NS_PER_MS)

struct idleness {
    struct trace *trace;
    struct wait_points evidence;
    struct map verdicts;     // by point and thread
    struct map idle_servers; // by process
    struct gl_waits gl;
};

static double share_of_branch(const int64_t *work_ns, uint32_t depth) {
    return work_ns[0] > 0 ? (double)work_ns[depth] / (double)work_ns[0] : 0;
}

static bool is_polling(const struct point *point) {
    return point->call.awaited == AWAITS_INPUT || point->call.awaited == AWAITS_CALLER;
}

static bool is_signalled(const struct point *point) {
    enum awaited awaited = point->call.awaited;
    return awaited == AWAITS_CONDITION || awaited == AWAITS_SEMAPHORE || awaited == AWAITS_FUTEX;
}

// Whether `other` is where the thread's loop waits for work, and `usage` is then a part of that
// work.
static bool is_beneath(struct wait_points *evidence, const struct usage *usage,
                       const struct usage *other) {
    const struct point *point = &evidence->points.items[usage->point];
    const struct point *outer = &evidence->points.items[other->point];
    if (!outer->recurs || !(is_polling(outer) || is_signalled(outer)) ||
        other->first_ns > usage->last_ns || other->last_ns < usage->first_ns ||
        (is_polling(point) && other->count * 4 < usage->count)) // as a connection's own loop
        return false;
    uint32_t branch = name_paths_common_depth(&evidence->paths, point->path, outer->path) + 1;
    double own = share_of_branch(point->work_ns, branch),
           others = share_of_branch(outer->work_ns, branch);
    if (own > 0.25 && own > 2 * others)
        return true;
    if (others > 0.25 && others > 2 * own)
        return false;
    // Neither branch has the work. Two calls in one function are two ways to wait for the same.
    return is_signalled(point) && branch <= point->depth && branch <= outer->depth &&
           other->blocked_ns > usage->blocked_ns;
}

// Whether one of its callers does much of the work between the waits, and returns in between.
static bool is_inside_work(const struct point *point) {
    double in_waiting_function = share_of_branch(point->work_between_ns, point->depth);
    for (uint32_t depth = 1; depth < point->depth; depth++) {
        double share = share_of_branch(point->work_between_ns, depth);
        if (share < 0.9 && share - in_waiting_function > 0.3)
            return true;
    }
    return false;
}

// A loop that awaits work does so first. A request for a reply comes in the middle of a function.
static bool is_amid_work(const struct point *point) {
    for (uint32_t depth = 1; point->work_around_ns && depth <= point->depth; depth++)
        if (min_i64(point->work_around_ns[depth][0], point->work_around_ns[depth][1]) >
            point->work_ns[0] / 4)
            return true;
    return false;
}

// What the waiters hand each other is a lock.
static bool is_passed_among_peers(const struct point *point) {
    return point->woken_by_peers_ns > point->woken_ns / 2;
}

// Its frames all have one name, so samples cannot tell one branch of it from another.
static bool is_in_nameless_code(const struct trace *trace, const struct point *point) {
    for (struct stack_walk walk = stack_walk_of(trace, point->call.caller); stack_walk_next(&walk);)
        if (strcmp(walk.module, "[generated]") == 0)
            return true;
    return false;
}

static bool is_held_up(struct wait_points *evidence, const struct thread_usages *thread,
                       const struct usage *usage) {
    const struct point *point = &evidence->points.items[usage->point];
    if (point->call.is_in_task)
        return true;
    if (is_signalled(point) && is_in_nameless_code(evidence->paths.trace, point))
        return is_passed_among_peers(point);
    for (size_t i = 0; i < thread->telling; i++)
        if (&thread->usages.items[i] != usage &&
            is_beneath(evidence, usage, &thread->usages.items[i]))
            return true;
    if (point->call.awaited == AWAITS_COMPLETION)
        return usage->blocked_ns / (int64_t)usage->count < SLOWEST_IO_NS;
    if (!is_signalled(point))
        return is_amid_work(point);
    // A pool's workers do pass a condition's signal on.
    return is_inside_work(point) ||
           (point->call.awaited != AWAITS_CONDITION && is_passed_among_peers(point));
}

// Work comes from another kind of thread.
static bool may_be_fed(const struct wait_points *evidence, const struct point *point) {
    return point->woken_ns || (point->call.awaited != AWAITS_FUTEX &&
                               evidence->active_threads > point->active_threads);
}

// Where a program marks its work, one wait outside the marks is as good as a loop.
static bool awaits_work_in_loop(const struct idleness *idleness, const struct usage *usage) {
    const struct point *point = &idleness->evidence.points.items[usage->point];
    return (point->recurs || (trace_zone_count(idleness->trace) && !usage->is_open)) &&
           (is_polling(point) || point->call.awaited == AWAITS_COMPLETION ||
            (is_signalled(point) && may_be_fed(&idleness->evidence, point)));
}

// Those with a thread that awaits input or a connection in a loop, for most of the trace.
static void find_idle_servers(struct idleness *idleness) {
    struct wait_points *evidence = &idleness->evidence;
    for (uint32_t id = 0; id < evidence->thread_count; id++) {
        const struct thread_usages *thread = &evidence->threads[id];
        const struct usage *usage = thread->usages.items; // the longest
        if (thread->telling && is_polling(&evidence->points.items[usage->point]) &&
            usage->blocked_ns > trace_end_ns(idleness->trace) / 2 &&
            awaits_work_in_loop(idleness, usage) && !is_held_up(evidence, thread, usage))
            map_put(&idleness->idle_servers, trace_thread(idleness->trace, id)->process, true);
    }
}

// A thread that does next to nothing but wait there, while the program gets on without it or has
// nothing to do.
static bool is_spare(const struct idleness *idleness, uint32_t id, const struct usage *usage) {
    const struct thread_usages *thread = &idleness->evidence.threads[id];
    const struct point *point = &idleness->evidence.points.items[usage->point];
    int64_t others_ns = idleness->evidence.running_ns - thread->running_ns;
    bool is_one_pause =
        point->call.awaited == AWAITS_MAYBE_WORK && !point->recurs && !usage->is_open;
    return !is_one_pause && usage->blocked_ns > thread->blocked_ns / 10 * 9 &&
           thread->running_ns < usage->blocked_ns / 20 &&
           (usage->is_open || usage->blocked_ns > trace_end_ns(idleness->trace) / 2) &&
           (point->call.awaited == AWAITS_CALLER || others_ns > usage->blocked_ns / 20 ||
            (point->call.awaited > AWAITS_FUTEX &&
             map_get(&idleness->idle_servers, trace_thread(idleness->trace, id)->process)));
}

static enum verdict verdict_on(struct idleness *idleness, uint32_t id, const struct usage *usage) {
    if (is_held_up(&idleness->evidence, &idleness->evidence.threads[id], usage))
        return HELD_UP;
    return awaits_work_in_loop(idleness, usage) || is_spare(idleness, id, usage) ? AWAITS_WORK
                                                                                 : NO_EVIDENCE;
}

static void judge(struct idleness *idleness, uint32_t id) {
    const struct thread_usages *thread = &idleness->evidence.threads[id];
    for (const struct usage *usage = thread->usages.items;
         thread->telling && usage < thread->usages.items + thread->telling; usage++)
        map_put(&idleness->verdicts, map_pair_key(usage->point, id),
                verdict_on(idleness, id, usage));
}

// A wait or two tell little, so such a thread goes by those that were held up at the same point.
static void follow_peers(struct idleness *idleness) {
    const struct wait_points *evidence = &idleness->evidence;
    int64_t *held_up_lead_ns = memory_zeroed(evidence->points.count + 1, sizeof *held_up_lead_ns);
    for (uint32_t id = 0; id < evidence->thread_count; id++)
        ARRAY_EACH (usage, &evidence->threads[id].usages) {
            uint64_t verdict = map_get(&idleness->verdicts, map_pair_key(usage->point, id));
            if (usage->count >= RECURRING_WAITS)
                held_up_lead_ns[usage->point] +=
                    verdict == HELD_UP ? usage->blocked_ns : -usage->blocked_ns;
        }
    for (uint32_t id = 0; id < evidence->thread_count; id++)
        ARRAY_EACH (usage, &evidence->threads[id].usages)
            if (usage->count < RECURRING_WAITS && held_up_lead_ns[usage->point] > 0)
                map_put(&idleness->verdicts, map_pair_key(usage->point, id), HELD_UP);
    free(held_up_lead_ns);
}

static void *create(struct trace *trace) {
    struct idleness *idleness = memory_zeroed(1, sizeof *idleness);
    *idleness = (struct idleness){trace, wait_points_gather(trace), .gl = gl_waits_load(trace)};
    peer_work_mark(&idleness->evidence);
    find_idle_servers(idleness);
    for (uint32_t id = 0; id < idleness->evidence.thread_count; id++)
        judge(idleness, id);
    follow_peers(idleness);
    return idleness;
}

static void destroy(void *made) {
    struct idleness *idleness = made;
    wait_points_free(&idleness->evidence);
    map_free(&idleness->verdicts);
    map_free(&idleness->idle_servers);
    ARRAY_FREE(&idleness->gl);
    free(idleness);
}

struct idleness *idleness_of(struct trace *trace) {
    static const struct trace_derivation derivation = {create, destroy};
    return trace_derived(trace, &derivation);
}

uint32_t idleness_point_of(struct idleness *idleness, uint32_t stack, struct blocking_call *call) {
    uint32_t point = wait_points_number_of(&idleness->evidence, stack);
    *call = idleness->evidence.points.items[point].call;
    return point;
}

bool idleness_says_idle(struct idleness *idleness, const struct trace_wait *wait, uint32_t site) {
    // The zone of an instrumented function marks no unit of work.
    if (wait->preempted || (site && !trace_site(idleness->trace, site)->location) ||
        gl_waits_has(&idleness->gl, wait))
        return false;
    bool is_between_marks = !site && idleness->evidence.threads[wait->thread].has_marks;
    if (!wait->stack)
        return is_between_marks;
    struct blocking_call call;
    uint32_t point = idleness_point_of(idleness, wait->stack, &call);
    uint64_t verdict = map_get(&idleness->verdicts, map_pair_key(point, wait->thread));
    return call.is_known_idle || verdict == AWAITS_WORK ||
           (verdict != HELD_UP && is_between_marks && call.awaited > AWAITS_FUTEX);
}
