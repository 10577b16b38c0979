#include "record/stacks/address_space.h"

#include <string.h>

// The index of the first range that ends after the address.
static size_t first_after(const struct address_space *space, uint64_t address) {
    return PARTITION_POINT(i, 0, space->ranges.count, space->ranges.items[i].end <= address);
}

// Puts `range` in the place of the ranges from index `from` up to `to`.
static void splice(struct address_space *space, size_t from, size_t to, struct mapped_range range) {
    ARRAY_RESERVE(&space->ranges, space->ranges.count + 1);
    struct mapped_range *ranges = space->ranges.items;
    for (size_t i = from; i < to; i++)
        module_release(ranges[i].module);
    memmove(ranges + from + 1, ranges + to, (space->ranges.count - to) * sizeof *ranges);
    ranges[from] = range;
    space->ranges.count = space->ranges.count + 1 - (to - from);
}

// Splits the range that straddles the address. Returns the index of the first one from there on.
static size_t split_at(struct address_space *space, uint64_t address) {
    size_t index = first_after(space, address);
    if (index == space->ranges.count || space->ranges.items[index].start >= address)
        return index;
    struct mapped_range *lower = &space->ranges.items[index], upper = *lower;
    upper.file_offset += address - lower->start;
    upper.start = lower->end = address;
    module_retain(upper.module);
    splice(space, index + 1, index + 1, upper);
    return index + 1;
}

void address_space_map(struct address_space *space, struct modules *modules,
                       const struct code_mapping *mapping) {
    if (mapping->start >= mapping->end)
        return;
    struct mapped_range range = {mapping->start, mapping->end, mapping->file_offset,
                                 modules_acquire(modules, mapping)};
    if (range.module->kind == MODULE_GENERATED)
        range.file_offset = range.start;
    size_t from = split_at(space, range.start);
    size_t to = split_at(space, range.end);
    splice(space, from, to, range);
}

void address_space_copy(struct address_space *copy, const struct address_space *space) {
    ARRAY_EACH (range, &space->ranges) {
        module_retain(range->module);
        ARRAY_PUSH(&copy->ranges, *range);
    }
}

void address_space_inherit_generated(struct address_space *space, struct modules *modules,
                                     uint32_t pid) {
    ARRAY_EACH (range, &space->ranges) {
        struct module *parents = range->module;
        if (!parents->generated || modules_is_own_code(modules, range->start))
            continue;
        range->module = modules_generated(modules, pid);
        module_retain(range->module);
        generated_code_inherit(range->module->generated, parents->generated);
        module_release(parents);
    }
}

void address_space_clear(struct address_space *space) {
    ARRAY_EACH (range, &space->ranges)
        module_release(range->module);
    ARRAY_FREE(&space->ranges);
}

bool address_space_find(const struct address_space *space, uint64_t address,
                        struct code_place *place) {
    size_t index = first_after(space, address);
    if (index == space->ranges.count || space->ranges.items[index].start > address)
        return false;
    const struct mapped_range *range = &space->ranges.items[index];
    place->module = range->module;
    place->offset = module_offset_of(range->module, address - range->start + range->file_offset);
    return true;
}
