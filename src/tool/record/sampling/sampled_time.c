#include "record/sampling/sampled_time.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/sampling/script_stacks.h"

#include <pthread.h>

#define DRAIN_DELAY_NS (200 * NS_PER_MS)

enum { MOST_ROUTINES = 4096 }; // that are remembered of one creator

struct routine {
    int64_t since_ns;
    uint32_t stack;
};

typedef ARRAY(struct routine) routines;

struct sampled_time {
    struct trace_writer *writer;
    struct stacks *stacks;
    struct script_stacks *scripts;
    _Atomic int64_t total_ns;

    pthread_mutex_t lock; // for the rest
    int64_t leftover_ns;
    ARRAY(struct leftover) held; // in order of time
    struct map routines_by_creator;
};

struct sampled_time *sampled_time_create(struct trace_writer *writer, struct stacks *stacks) {
    struct sampled_time *time = memory_zeroed(1, sizeof *time);
    time->writer = writer;
    time->stacks = stacks;
    time->scripts = script_stacks_create(writer, stacks);
    helper_lock_init(&time->lock);
    return time;
}

void sampled_time_add(struct sampled_time *time, const struct trace_sample *sample) {
    time->total_ns += sample->weight_ns;
    stacks_count_sample(time->stacks, sample->stack);
    script_stacks_add_sample(time->scripts, sample);
}

struct script_stacks *sampled_time_scripts(struct sampled_time *time) {
    return time->scripts;
}

void sampled_time_add_kernel(struct sampled_time *time, const struct trace_unsampled_time *row) {
    time->total_ns += row->kernel_ns;
    trace_writer_add(time->writer, TRACE_UNSAMPLED_TIME, row);
}

static uint32_t routine_of(const struct sampled_time *time, const struct leftover *leftover) {
    const routines *named = map_get_pointer(&time->routines_by_creator, leftover->creator);
    for (size_t i = named ? named->count : 0; i--;)
        if (named->items[i].since_ns <= leftover->created_ns)
            return named->items[i].stack;
    return leftover->routine;
}

static void write_leftover(struct sampled_time *time, const struct leftover *leftover) {
    struct trace_sample sample = leftover->last;
    if (!sample.stack)
        sample.stack =
            stacks_add_label(time->stacks, routine_of(time, leftover), MODULE_NOT_SAMPLED);
    for (int64_t ns = leftover->ns; ns > 0; ns -= sample.weight_ns)
        sampled_time_add(time, &sample);
}

void sampled_time_add_leftover(struct sampled_time *time, const struct leftover *leftover) {
    int64_t period_ns = leftover->last.weight_ns;
    pthread_mutex_lock(&time->lock);
    time->leftover_ns += leftover->ns;
    struct leftover due = *leftover;
    due.ns = time->leftover_ns / period_ns * period_ns;
    if (due.ns > 0) {
        time->leftover_ns -= due.ns;
        if (due.last.stack || !due.creator)
            write_leftover(time, &due);
        else
            ARRAY_PUSH(&time->held, due);
    }
    pthread_mutex_unlock(&time->lock);
}

void sampled_time_name_routine(struct sampled_time *time, uint32_t creator, int64_t time_ns,
                               uint32_t routine) {
    pthread_mutex_lock(&time->lock);
    routines *named = map_get_pointer(&time->routines_by_creator, creator);
    if (!named) {
        named = memory_zeroed(1, sizeof *named);
        map_put(&time->routines_by_creator, creator, (uintptr_t)named);
    }
    if (named->count == MOST_ROUTINES)
        ARRAY_REMOVE_FIRST(named, MOST_ROUTINES / 2);
    if (!named->count || ARRAY_LAST(named)->stack != routine)
        ARRAY_PUSH(named, (struct routine){time_ns, routine});
    pthread_mutex_unlock(&time->lock);
}

void sampled_time_settle(struct sampled_time *time, int64_t now_ns) {
    size_t count = 0;
    pthread_mutex_lock(&time->lock);
    while (count < time->held.count &&
           time->held.items[count].last.time_ns < now_ns - DRAIN_DELAY_NS)
        write_leftover(time, &time->held.items[count++]);
    if (count)
        ARRAY_REMOVE_FIRST(&time->held, count);
    pthread_mutex_unlock(&time->lock);
}

int64_t sampled_time_finish(struct sampled_time *time) {
    sampled_time_settle(time, INT64_MAX);
    script_stacks_finish(time->scripts);
    int64_t total_ns = time->total_ns;
    MAP_EACH (entry, &time->routines_by_creator) {
        routines *named = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(named);
        free(named);
    }
    map_free(&time->routines_by_creator);
    ARRAY_FREE(&time->held);
    pthread_mutex_destroy(&time->lock);
    free(time);
    return total_ns;
}
