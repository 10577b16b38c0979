#include "analysis/waits/idleness.h"

#include "analysis/waits/gl_waits.h"
#include "analysis/waits/habits.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zones.h"

enum verdict { NO_EVIDENCE = 1, AWAITS_WORK, HELD_UP };

struct idleness {
    struct trace *trace;
    struct habits habits;
    struct map verdicts; // by spot and thread
    struct gl_waits gl;
};

static double share_of_branch(const int64_t *work_ns, uint32_t depth) {
    return work_ns[0] > 0 ? (double)work_ns[depth] / (double)work_ns[0] : 0;
}

static bool is_polling(const struct spot *spot) {
    return spot->call.awaited == AWAITS_INPUT || spot->call.awaited == AWAITS_CALLER;
}

static bool is_signalled(const struct spot *spot) {
    enum awaited awaited = spot->call.awaited;
    return awaited == AWAITS_CONDITION || awaited == AWAITS_SEMAPHORE || awaited == AWAITS_FUTEX;
}

// Whether `other` is where the thread's loop waits for work, and `habit` is then a part of that
// work.
static bool is_beneath(struct habits *habits, const struct habit *habit,
                       const struct habit *other) {
    const struct spot *spot = &habits->spots.items[habit->spot];
    const struct spot *outer = &habits->spots.items[other->spot];
    if (!outer->recurs || !(is_polling(outer) || is_signalled(outer)) ||
        other->first_ns > habit->last_ns || other->last_ns < habit->first_ns ||
        (is_polling(spot) && other->count * 4 < habit->count)) // as a connection's own loop
        return false;
    uint32_t branch = name_paths_common_depth(&habits->paths, spot->path, outer->path) + 1;
    double own = share_of_branch(spot->work_ns, branch),
           others = share_of_branch(outer->work_ns, branch);
    if (own > 0.25 && own > 2 * others)
        return true;
    if (others > 0.25 && others > 2 * own)
        return false;
    // Neither branch has the work. Two calls in one function are two ways to wait for the same.
    return is_signalled(spot) && branch <= spot->depth && branch <= outer->depth &&
           other->blocked_ns > habit->blocked_ns;
}

// Whether one of its callers does much of the work between the waits, and returns in between.
static bool is_inside_work(const struct spot *spot) {
    double in_waiting_function = share_of_branch(spot->work_between_ns, spot->depth);
    for (uint32_t depth = 1; depth < spot->depth; depth++) {
        double share = share_of_branch(spot->work_between_ns, depth);
        if (share < 0.9 && share - in_waiting_function > 0.3)
            return true;
    }
    return false;
}

// A loop that awaits work does so first. A request for a reply comes in the middle of a function.
static bool is_amid_work(const struct spot *spot) {
    for (uint32_t depth = 1; spot->work_around_ns && depth <= spot->depth; depth++)
        if (min_i64(spot->work_around_ns[depth][0], spot->work_around_ns[depth][1]) >
            spot->work_ns[0] / 4)
            return true;
    return false;
}

// What the waiters hand each other is a lock. A pool's workers do pass a condition's signal on.
static bool is_passed_among_peers(const struct spot *spot) {
    return spot->call.awaited != AWAITS_CONDITION && spot->woken_by_peers_ns > spot->woken_ns / 2;
}

static bool is_held_up(struct habits *habits, const struct thread_habits *thread,
                       const struct habit *habit) {
    const struct spot *spot = &habits->spots.items[habit->spot];
    for (size_t i = 0; i < thread->telling; i++)
        if (&thread->habits.items[i] != habit &&
            is_beneath(habits, habit, &thread->habits.items[i]))
            return true;
    return is_signalled(spot) ? is_inside_work(spot) || is_passed_among_peers(spot)
                              : is_amid_work(spot);
}

// Work comes from another kind of thread.
static bool may_be_fed(const struct habits *habits, const struct spot *spot) {
    return spot->woken_ns ||
           (spot->call.awaited != AWAITS_FUTEX && habits->active_threads > spot->active_threads);
}

// Where a program marks its work, one wait outside the marks is as good as a loop.
static bool awaits_work_in_loop(const struct idleness *idleness, const struct habit *habit) {
    const struct spot *spot = &idleness->habits.spots.items[habit->spot];
    return (spot->recurs || (trace_zone_count(idleness->trace) && !habit->is_open)) &&
           (is_polling(spot) || (is_signalled(spot) && may_be_fed(&idleness->habits, spot)));
}

// A thread that does next to nothing but wait there, while the program gets on without it.
static bool is_spare(const struct idleness *idleness, uint32_t id, const struct habit *habit) {
    const struct thread_habits *thread = &idleness->habits.threads[id];
    const struct spot *spot = &idleness->habits.spots.items[habit->spot];
    int64_t others_ns = idleness->habits.running_ns - thread->running_ns;
    bool is_one_pause = spot->call.awaited == AWAITS_MAYBE_WORK && !spot->recurs && !habit->is_open;
    return !is_one_pause && habit->blocked_ns > thread->blocked_ns / 10 * 9 &&
           thread->running_ns < habit->blocked_ns / 20 &&
           (habit->is_open || habit->blocked_ns > trace_end_ns(idleness->trace) / 2) &&
           (spot->call.awaited == AWAITS_CALLER || others_ns > habit->blocked_ns / 20);
}

static enum verdict verdict_on(struct idleness *idleness, uint32_t id, const struct habit *habit) {
    if (is_held_up(&idleness->habits, &idleness->habits.threads[id], habit))
        return HELD_UP;
    return awaits_work_in_loop(idleness, habit) || is_spare(idleness, id, habit) ? AWAITS_WORK
                                                                                 : NO_EVIDENCE;
}

static void judge(struct idleness *idleness, uint32_t id) {
    const struct thread_habits *thread = &idleness->habits.threads[id];
    for (const struct habit *habit = thread->habits.items;
         thread->telling && habit < thread->habits.items + thread->telling; habit++)
        map_put(&idleness->verdicts, map_pair_key(habit->spot, id),
                verdict_on(idleness, id, habit));
}

static void *create(struct trace *trace) {
    struct idleness *idleness = memory_zeroed(1, sizeof *idleness);
    *idleness = (struct idleness){trace, habits_gather(trace), .gl = gl_waits_load(trace)};
    for (uint32_t id = 0; id < idleness->habits.thread_count; id++)
        judge(idleness, id);
    return idleness;
}

static void destroy(void *made) {
    struct idleness *idleness = made;
    habits_free(&idleness->habits);
    map_free(&idleness->verdicts);
    ARRAY_FREE(&idleness->gl);
    free(idleness);
}

struct idleness *idleness_of(struct trace *trace) {
    static const struct trace_derivation derivation = {create, destroy};
    return trace_derived(trace, &derivation);
}

uint32_t idleness_spot_of(struct idleness *idleness, uint32_t stack, struct blocking_call *call) {
    uint32_t spot = habits_spot_of(&idleness->habits, stack);
    *call = idleness->habits.spots.items[spot].call;
    return spot;
}

bool idleness_says_idle(struct idleness *idleness, const struct trace_wait *wait, uint32_t site) {
    // The zone of an instrumented function marks no unit of work.
    if (wait->preempted || (site && !trace_site(idleness->trace, site)->location) ||
        gl_waits_has(&idleness->gl, wait))
        return false;
    bool is_between_marks = !site && idleness->habits.threads[wait->thread].has_marks;
    if (!wait->stack)
        return is_between_marks;
    struct blocking_call call;
    uint32_t spot = idleness_spot_of(idleness, wait->stack, &call);
    uint64_t verdict = map_get(&idleness->verdicts, map_pair_key(spot, wait->thread));
    return verdict == AWAITS_WORK ||
           (verdict != HELD_UP && is_between_marks && call.awaited > AWAITS_FUTEX);
}
