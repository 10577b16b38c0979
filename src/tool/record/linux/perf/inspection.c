#include "record/linux/perf/inspection.h"

#include "record/linux/attach/awaited_lock.h"
#include "record/linux/attach/blocked_stack.h"
#include "record/linux/perf/settings.h"

#include <stdlib.h>

struct round {
    const struct inspector *inspector;
    struct site_source sites;
    struct map sites_by_place;
};

struct unwound_stack inspector_take_stack(const struct inspector *inspector, struct task_id task) {
    struct stack_copy copy;
    if (!blocked_stack_copy(task, &copy))
        return (struct unwound_stack){0};
    struct unwound_stack stack = copy_unwinder_run(
        inspector->unwinder, live_processes_space(inspector->processes, task.pid), &copy);
    free((void *)copy.memory);
    return stack;
}

// It is named later, after the lock's variable.
static uint32_t site_of_lock(struct round *round, uint32_t pid, uint64_t address) {
    const struct inspector *inspector = round->inspector;
    struct code_place place;
    if (!awaited_lock_place(pid, live_processes_space(inspector->processes, pid), address, &place))
        return 0;
    uint64_t key = map_pair_key(place.module->number + 1, (uint32_t)place.offset);
    uint32_t site = (uint32_t)map_get(&round->sites_by_place, key);
    if (!site) {
        map_put(&round->sites_by_place, key, site = round->sites.add(round->sites.context));
        naming_request_variable(stacks_naming(inspector->options->stacks), site, place);
    }
    return site;
}

static int64_t now_ns(const struct inspector *inspector) {
    return (int64_t)perf_clock_ns() - inspector->options->origin_ns;
}

static void inspect(void *context, struct task_id task, bool has_stack, struct inspection *seen) {
    struct round *round = context;
    const struct inspector *inspector = round->inspector;
    struct awaited_lock lock;
    // The hooks of --locks have told of the lock already.
    bool has_lock = !inspector->options->locks && awaited_lock_find(task, &lock);
    if (has_stack && !has_lock && !seen->lock)
        return;
    if (!has_stack)
        seen->stack = inspector_take_stack(inspector, task);
    if (has_lock && seen->lock != lock.address)
        seen->lock_site = site_of_lock(round, task.pid, lock.address);
    seen->lock = has_lock ? lock.address : 0;
    seen->time_ns = now_ns(inspector);
    bool is_recorded = has_lock && (lock.owner.pid == task.pid ||
                                    waits_knows_thread(inspector->waits, lock.owner.tid));
    seen->lock_owner =
        is_recorded ? tasks_thread_at(inspector->options->tasks, lock.owner, seen->time_ns) : 0;
}

void inspector_look_at_all(const struct inspector *inspector, struct site_source sites) {
    struct round round = {inspector, sites, {0}};
    waits_inspect(inspector->waits, inspect, &round);
    map_free(&round.sites_by_place);
}
