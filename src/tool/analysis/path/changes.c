#include "analysis/path/changes.h"

#include "analysis/stack_walk.h"
#include "trace/site_names.h"

enum { IS_KNOWN = 1 << MOST_CHANGES };

// A function goes without its parameters too, and a file without its folder.
static bool is_named(const char *name, const char *wanted) {
    const char *slash = *name == '/' ? strrchr(name, '/') : NULL;
    return function_has_name(slash ? slash + 1 : name, wanted) || strcmp(name, wanted) == 0;
}

change_set changes_of_name(struct changes *changes, const char *name) {
    change_set set = 0;
    for (size_t i = 0; name && i < changes->count; i++)
        set |= is_named(name, changes->all[i].name) << i;
    changes->applied |= set;
    return set;
}

change_set changes_of_stack(struct changes *changes, const struct trace *trace, uint32_t stack) {
    ARRAY_EXTEND(&changes->of_stacks, (size_t)stack + 1);
    uint16_t *set = &changes->of_stacks.items[stack];
    if (!*set) {
        *set = IS_KNOWN;
        for (struct stack_walk walk = stack_walk_of(trace, stack); stack_walk_next(&walk);)
            *set |= changes_of_name(changes, walk.symbol->function);
    }
    return (change_set)*set;
}

// The zones around a nest come before it.
change_set changes_of_nest(struct changes *changes, const struct slices *slices, uint32_t nest) {
    while (changes->of_nests.count <= nest) {
        const struct zone_nest *next = &slices->nests.items[changes->of_nests.count];
        uint16_t set =
            changes->of_nests.count
                ? changes->of_nests.items[next->outer] |
                      changes_of_name(changes, trace_site(slices->trace, next->site)->name)
                : 0;
        ARRAY_PUSH(&changes->of_nests, set);
    }
    return (change_set)changes->of_nests.items[nest];
}

change_set changes_of_thread(struct changes *changes, struct slices *slices, uint32_t id) {
    const struct trace_thread *thread = trace_thread(slices->trace, id);
    return changes_of_name(changes, thread->name) |
           changes_of_name(changes, program_name(slices->trace, thread->process, &slices->names));
}

bool change_names_something(const struct change *change, struct slices *slices) {
    const struct trace *trace = slices->trace;
    struct changes one = {.all = {*change}, .count = 1};
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_SITES); id++)
        changes_of_name(&one, trace_site(trace, id)->name);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++)
        changes_of_thread(&one, slices, id);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_LOCATIONS); id++) {
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
        while (count)
            changes_of_name(&one, symbols[--count].function);
    }
    return one.applied;
}

void changes_free(struct changes *changes) {
    ARRAY_FREE(&changes->of_stacks);
    ARRAY_FREE(&changes->of_nests);
}
