#include "trace/zones/reentries.h"

#include "trace/reader_internal.h"

// True if one of that name was on the path already.
static inline bool enter(struct reentries *reentries, const struct trace *trace, uint32_t site) {
    uint32_t name = trace->definitions.first_sites[checked_id(trace, TRACE_SITES, site)];
    uint64_t *word = &reentries->open_names.items[name / 64], bit = UINT64_C(1) << name % 64;
    bool was_open = *word & bit;
    *word |= bit;
    ARRAY_PUSH(&reentries->path, was_open ? 0 : name + 1);
    return was_open;
}

static inline void leave_down_to(struct reentries *reentries, size_t depth) {
    while (reentries->path.count > depth) {
        uint32_t name = reentries->path.items[--reentries->path.count];
        if (name--)
            reentries->open_names.items[name / 64] &= ~(UINT64_C(1) << name % 64);
    }
}

// Going backwards, each zone comes before those inside it.
void reentries_mark(struct reentries *reentries, const struct trace *trace,
                    struct trace_zone *zones, size_t count, const struct open_zone *around) {
    ARRAY_EXTEND(&reentries->open_names, trace_last_id(trace, TRACE_SITES) / 64 + 1);
    for (size_t depth = 0; count && depth < zones[count - 1].depth; depth++)
        enter(reentries, trace, around[depth].site);
    while (count--) {
        leave_down_to(reentries, zones[count].depth);
        zones[count].is_reentered = enter(reentries, trace, zones[count].site);
    }
    leave_down_to(reentries, 0);
}

void reentries_free(struct reentries *reentries) {
    ARRAY_FREE(&reentries->open_names);
    ARRAY_FREE(&reentries->path);
}
