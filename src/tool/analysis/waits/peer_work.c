#include "analysis/waits/peer_work.h"

#include "analysis/languages.h"
#include "analysis/numbering.h"
#include "analysis/own_code.h"
#include "analysis/patterns.h"

// The layers of a pool and its condition variable take fewer.
enum { LEAST_FRAMES = 8 };
#define SEVERAL_PLACES UINT64_MAX

// Threads of one kind call different functions from different places of their routine. A function
// that merely starts threads calls all of theirs from one place.
struct routines {
    const struct trace *trace;
    struct map names, numbers;
    struct map places; // by process and function in its callers: a location + 1, or SEVERAL_PLACES
};

static uint64_t key_of(struct routines *routines, uint32_t thread,
                       const struct trace_stack *frame) {
    uint32_t name =
        number_name(&routines->names, outermost_symbol(routines->trace, frame->location)->function);
    return map_pair_key(trace_thread(routines->trace, thread)->process,
                        number_key(&routines->numbers, map_pair_key(frame->caller, name)));
}

static void add_stack(struct routines *routines, uint32_t thread, uint32_t stack) {
    for (const struct trace_stack *frame = trace_stack(routines->trace, stack); frame->id;
         frame = trace_stack(routines->trace, frame->caller)) {
        uint64_t key = key_of(routines, thread, frame), known = map_get(&routines->places, key),
                 place = (uint64_t)frame->location + 1;
        map_put(&routines->places, key, known && known != place ? SEVERAL_PLACES : place);
    }
}

// The depth of an interpreter's or a language library's frames says nothing of the program's.
static bool is_programs_own(const struct trace *trace, const struct trace_stack *frame) {
    const struct trace_module *module =
        trace_module(trace, trace_location(trace, frame->location)->module);
    return module_language(module) == TRACE_NATIVE && !module_is_interpreter(module) &&
           !stack_is_in_language_library(trace, frame->id);
}

static bool is_deep_in_routine(struct routines *routines, uint32_t thread, uint32_t stack) {
    unsigned inner = 0;
    for (const struct trace_stack *frame = trace_stack(routines->trace, stack); frame->id;
         frame = trace_stack(routines->trace, frame->caller)) {
        // A virtual machine's own layers are as deep around a thread that has nothing to do.
        if (location_language(routines->trace, frame->location) == TRACE_JIT)
            return false;
        if (!is_programs_own(routines->trace, frame) || inner++ < LEAST_FRAMES)
            continue;
        uint64_t place = map_get(&routines->places, key_of(routines, thread, frame));
        if (place && place != (uint64_t)frame->location + 1)
            return true;
    }
    return false;
}

// Rust's pools park on a raw futex, many layers down.
static bool may_be_stuck(const struct point *point) {
    return !point->recurs && strcmp(point->call.name, "syscall") != 0 &&
           (point->call.awaited == AWAITS_CONDITION || point->call.awaited == AWAITS_SEMAPHORE);
}

// These run one task of a well-known pool. A task that waits again and again may be a loop itself.
static bool is_under_runner(const struct trace *trace, const struct point *point) {
    static const char *const runners[] = {"_WorkItem.run", "uv__*_work"};
    for (struct stack_walk walk = stack_walk_of(trace, point->call.caller);
         !point->recurs && stack_walk_next(&walk);)
        if (MATCHES_ANY(walk.symbol->function, runners))
            return true;
    return false;
}

// Where it waits longest, and where it was last seen at work.
static void add_thread(struct routines *routines, const struct wait_points *evidence, uint32_t id) {
    const struct thread_usages *thread = &evidence->threads[id];
    const struct point *point =
        thread->telling ? &evidence->points.items[thread->usages.items->point] : NULL;
    add_stack(routines, id, point ? point->call.caller : 0);
    // The samples of a spare thread are of its start.
    if (!point || !may_be_stuck(point))
        add_stack(routines, id, thread->last_sample_stack);
}

void peer_work_mark(struct wait_points *evidence) {
    struct routines routines = {.trace = evidence->paths.trace};
    ARRAY_EACH (point, &evidence->points)
        point->call.is_in_task =
            point->call.awaited != AWAITS_MAYBE_WORK && is_under_runner(routines.trace, point);
    for (uint32_t id = 0; id < evidence->thread_count; id++)
        add_thread(&routines, evidence, id);
    for (uint32_t id = 0; id < evidence->thread_count; id++)
        for (size_t i = 0; i < evidence->threads[id].telling; i++) {
            struct point *point =
                &evidence->points.items[evidence->threads[id].usages.items[i].point];
            if (may_be_stuck(point) && !point->call.is_in_task)
                point->call.is_in_task = is_deep_in_routine(&routines, id, point->call.caller);
        }
    map_free(&routines.names);
    map_free(&routines.numbers);
    map_free(&routines.places);
}
