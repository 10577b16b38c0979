#include "trace/zones/reentries.h"

#include "trace/reader_internal.h"

uint32_t reentries_name_number(struct reentries *reentries, const struct trace *trace,
                               uint32_t site) {
    site = checked_id(trace, TRACE_SITES, site);
    ARRAY_EXTEND(&reentries->numbers_by_site, (size_t)site + 1);
    uint32_t *number = &reentries->numbers_by_site.items[site];
    if (*number)
        return *number;
    struct map *numbers = &reentries->numbers_by_name;
    uintptr_t name = (uintptr_t)trace_site(trace, site)->name;
    if (!map_get(numbers, name))
        map_put(numbers, name, numbers->count + 1);
    ARRAY_EXTEND(&reentries->open_by_number, numbers->count + 1);
    return *number = (uint32_t)map_get(numbers, name);
}

// True if one of that name was on the path already.
static inline bool enter(struct reentries *reentries, const struct trace *trace, uint32_t site) {
    uint32_t number =
        site < reentries->numbers_by_site.count ? reentries->numbers_by_site.items[site] : 0;
    if (!number)
        number = reentries_name_number(reentries, trace, site);
    ARRAY_PUSH(&reentries->path, number);
    return reentries->open_by_number.items[number]++;
}

static inline void leave_down_to(struct reentries *reentries, size_t depth) {
    while (reentries->path.count > depth)
        reentries->open_by_number.items[reentries->path.items[--reentries->path.count]]--;
}

// Going backwards, each zone comes before those inside it.
void reentries_mark(struct reentries *reentries, const struct trace *trace,
                    struct trace_zone *zones, size_t count, const struct open_zone *around) {
    for (size_t depth = 0; count && depth < zones[count - 1].depth; depth++)
        enter(reentries, trace, around[depth].site);
    while (count--) {
        leave_down_to(reentries, zones[count].depth);
        zones[count].is_reentered = enter(reentries, trace, zones[count].site);
    }
    leave_down_to(reentries, 0);
}

void reentries_free(struct reentries *reentries) {
    map_free(&reentries->numbers_by_name);
    ARRAY_FREE(&reentries->numbers_by_site);
    ARRAY_FREE(&reentries->open_by_number);
    ARRAY_FREE(&reentries->path);
}
