#include "analysis/diff/counterparts.h"

#include "analysis/selection.h"
#include "base/interner.h"
#include "base/map.h"

#include <string.h>

struct side {
    const struct trace *trace;
    struct map names; // the set of their ids
    struct map ranks; // by that id, how many threads have been seen
};

static uint32_t name_of(struct interner *names, const struct side *side, uint32_t thread) {
    const char *name = trace_thread(side->trace, thread)->name;
    return interner_add(names, name, strlen(name));
}

// Call it for each thread in turn.
static uint64_t key_of(struct interner *names, struct side *side, const struct side *other,
                       uint32_t thread) {
    uint32_t name = name_of(names, side, thread);
    if (!map_get(&other->names, name))
        name = UINT32_MAX;
    uint64_t rank = map_get(&side->ranks, name) + 1;
    map_put(&side->ranks, name, rank);
    return map_pair_key(name, (uint32_t)rank);
}

bool *counterparts_of(const struct trace *trace, const bool *threads, const struct trace *other) {
    struct interner names = {0};
    struct side sides[] = {{.trace = trace}, {.trace = other}};
    for (struct side *side = sides; side < sides + 2; side++)
        for (uint32_t id = trace_last_id(side->trace, TRACE_THREADS); id; id--)
            map_put(&side->names, name_of(&names, side, id), 1);
    struct map selected = {0};
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        uint64_t key = key_of(&names, &sides[0], &sides[1], id);
        if (threads[id])
            map_put(&selected, key, 1);
    }
    bool *counterparts = select_no_threads(other);
    for (uint32_t id = 1; id <= trace_last_id(other, TRACE_THREADS); id++)
        counterparts[id] = map_get(&selected, key_of(&names, &sides[1], &sides[0], id));
    for (struct side *side = sides; side < sides + 2; side++) {
        map_free(&side->names);
        map_free(&side->ranks);
    }
    map_free(&selected);
    interner_free(&names);
    return counterparts;
}
