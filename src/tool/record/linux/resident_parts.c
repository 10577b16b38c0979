// Splits a process's resident size. The kernel counts files, shared memory and anonymous memory,
// and the last is split further by the page map. Reading smaps instead would hold up the process's
// calls of mmap for as long as a whole mapping takes.
#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/procfs.h"
#include "record/memory_watch.h"
#include "record/stacks/module_file.h"
#include "search/partition_point.h"
#include "trace/memory_parts.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    ENTRIES_AT_A_TIME = 4096,
    LARGEST_GUARD_BYTES = 1 << 20,
    LARGEST_RELRO_BYTES = 64 << 20,
    ARENA_BYTES = 64 << 20, // glibc aligns its arenas to their size
};

// A larger one is mostly reserved and empty, as a sanitizer's shadow is.
#define LARGEST_READ_BYTES (UINT64_C(1) << 40)

#define IS_PRESENT (UINT64_C(1) << 63)
#define IS_OF_FILE (UINT64_C(1) << 61)
#define IS_EXCLUSIVE (UINT64_C(1) << 56)

// Pages that are not exclusive are shared with a parent or a child, or else are the page of zeroes
// that does not count as resident.
struct tally {
    double sure, doubtful;
};

struct region {
    uint64_t start, end;
    bool is_guard, is_files_data, is_wefts;
};

struct split {
    const struct heap_footprint *footprint;
    int pagemap;
    uint64_t page_bytes;
    uint64_t entries[ENTRIES_AT_A_TIME], first_page, entry_count;
    size_t next_range;
    struct tally parts[MEMORY_PART_COUNT]; // of shared memory, only weft's
    double unsampled_bytes;                // of large blocks that those sampled stand for
};

static uint64_t entry_of(struct split *split, uint64_t page, uint64_t end_page) {
    if (page - split->first_page >= split->entry_count) {
        split->first_page = page;
        split->entry_count = min_u64(end_page - page, ENTRIES_AT_A_TIME);
        size_t size = split->entry_count * sizeof page;
        if (pread(split->pagemap, split->entries, size, (off_t)(page * sizeof page)) !=
            (ssize_t)size)
            memset(split->entries, 0, size);
    }
    return split->entries[page - split->first_page];
}

// Adds the resident bytes from `start` to `end`, which lie in that region, and returns them.
static double count(struct split *split, const struct region *region, uint64_t start, uint64_t end,
                    enum memory_part part) {
    uint64_t page_bytes = split->page_bytes, bytes[2] = {0};
    uint64_t wanted = IS_PRESENT | (part == PART_shared ? IS_OF_FILE : 0);
    for (uint64_t page = start / page_bytes, next; start < end; page++, start = next) {
        uint64_t entry = entry_of(split, page, region->end / page_bytes);
        next = min_u64(end, (page + 1) * page_bytes);
        if ((entry & (IS_PRESENT | IS_OF_FILE)) == wanted)
            bytes[!(entry & IS_EXCLUSIVE)] += next - start;
    }
    split->parts[part].sure += (double)bytes[0];
    split->parts[part].doubtful += (double)bytes[1];
    return (double)(bytes[0] + bytes[1]);
}

// The kernel joins neighbouring mappings, so what is known to lie in one is told apart from the
// rest.
static void count_region(struct split *split, const struct region *region, enum memory_part rest) {
    const struct footprint_range *ranges = split->footprint->ranges.items;
    uint64_t at = region->start;
    for (; split->next_range < split->footprint->ranges.count; split->next_range++) {
        const struct footprint_range *range = &ranges[split->next_range];
        uint64_t start = max_u64(range->start, at), end = min_u64(range->end, region->end);
        if (start < end) {
            bool is_stack = !range->weight && rest == PART_stacks && start == region->start;
            count(split, region, at, start, rest);
            double bytes = count(split, region, start, at = end,
                                 range->weight ? PART_blocks
                                 : is_stack    ? PART_stacks
                                               : PART_mappings);
            split->unsampled_bytes += range->weight ? bytes * (range->weight - 1) : 0;
        }
        if (range->end > region->end)
            break;
    }
    count(split, region, at, region->end, rest);
}

static bool has_had_blocks(const struct split *split, const struct region *region) {
    const struct heap_footprint *footprint = split->footprint;
    size_t at = PARTITION_POINT(i, 0, footprint->addresses.count,
                                footprint->addresses.items[i] < region->start);
    if (at < footprint->addresses.count && footprint->addresses.items[at] < region->end)
        return true;
    for (at = split->next_range;
         at < footprint->ranges.count && footprint->ranges.items[at].start < region->end; at++)
        if (footprint->ranges.items[at].weight &&
            footprint->ranges.items[at].start >= region->start)
            return true;
    return false;
}

static enum memory_part part_of_data(const struct region *region) {
    return region->is_wefts ? PART_weft : PART_variables;
}

static enum memory_part part_of_anonymous(const struct split *split, const char *name,
                                          const struct region *region, const struct region *below) {
    bool adjoins = below->end == region->start;
    bool is_arena = region->start % ARENA_BYTES == 0 && region->end - region->start <= ARENA_BYTES;
    if (strcmp(name, "[heap]") == 0 || is_arena)
        return PART_allocator;
    if (strcmp(name, "[stack]") == 0)
        return PART_stacks;
    if (has_had_blocks(split, region))
        return PART_allocator;
    return adjoins && below->is_guard        ? PART_stacks
           : adjoins && below->is_files_data ? part_of_data(below)
                                             : PART_mappings;
}

static void count_regions(struct split *split, uint32_t pid) {
    struct procfs_maps maps = procfs_maps_open(pid);
    for (struct region below = {0}, region; procfs_maps_next(&maps); below = region) {
        const char *path = maps.mapping.path, *rights = maps.permissions;
        uint64_t size = maps.mapping.end - maps.mapping.start;
        bool has_file = path[0] == '/', is_open = rights[0] == 'r', is_private = rights[3] == 'p';
        region = (struct region){maps.mapping.start, maps.mapping.end,
                                 !has_file && !is_open && size <= LARGEST_GUARD_BYTES,
                                 has_file && is_private && rights[1] == 'w',
                                 has_file && module_path_is_wefts(path)};
        if (strcmp(path, "/memfd:weft (deleted)") == 0 ||
            (region.is_wefts && strstr(path, "/memfd:") == path))
            count(split, &region, region.start, region.end, PART_shared);
        if (!is_private || !is_open || size > LARGEST_READ_BYTES)
            continue;
        else if (!has_file)
            count_region(split, &region, part_of_anonymous(split, path, &region, &below));
        else if (region.is_files_data || (rights[2] != 'x' && size <= LARGEST_RELRO_BYTES))
            count(split, &region, region.start, region.end, part_of_data(&region));
    }
    procfs_maps_close(&maps);
}

// The process runs on meanwhile, so more may have been found than the kernel counts now.
static void fit_to(const struct split *split, int64_t anonymous, int64_t *parts) {
    static const enum memory_part found[] = {PART_blocks, PART_allocator, PART_mappings,
                                             PART_stacks, PART_variables, PART_weft};
    struct tally all = {0};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        all.sure += split->parts[found[i]].sure;
        all.doubtful += split->parts[found[i]].doubtful;
    }
    double left = (double)anonymous - all.sure;
    double of_sure = left < 0 ? (double)anonymous / all.sure : 1;
    double of_doubtful = left <= 0 ? 0 : left < all.doubtful ? left / all.doubtful : 1;
    parts[PART_other] = anonymous;
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        const struct tally *tally = &split->parts[found[i]];
        parts[found[i]] = (int64_t)(tally->sure * of_sure + tally->doubtful * of_doubtful);
        parts[PART_other] -= parts[found[i]];
    }
    if (parts[PART_other] <= (int64_t)COUNT_OF(found)) { // from rounding
        parts[PART_variables] += parts[PART_other];
        parts[PART_other] = 0;
    }
}

#define SET_PART(name, title) row->name##_bytes = parts[PART_##name];

bool resident_parts_measure(struct memory_subject *subject, struct trace_memory *row) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/pagemap", subject->pid);
    struct split split = {&subject->footprint, open(path, O_RDONLY | O_CLOEXEC), host_page_bytes(),
                          .first_page = 0};
    ARRAY_SORT(&subject->footprint.ranges, compare_u64);
    ARRAY_SORT(&subject->footprint.addresses, compare_u64);
    if (split.pagemap >= 0) {
        count_regions(&split, subject->pid);
        close(split.pagemap);
    }
    struct procfs_memory counted;
    if (!procfs_read_memory(subject->pid, &counted))
        return false;
    int64_t parts[MEMORY_PART_COUNT] = {[PART_files] = counted.files};
    fit_to(&split, counted.anonymous, parts);
    // Small blocks share their pages with others, and are taken to be resident.
    int64_t small =
        min_i64((int64_t)((double)subject->footprint.small_bytes + split.unsampled_bytes),
                parts[PART_allocator]);
    parts[PART_blocks] += small;
    parts[PART_allocator] -= small;
    const struct tally *own = &split.parts[PART_shared];
    parts[PART_shared] = max_i64(counted.shared - (int64_t)(own->sure + own->doubtful), 0);
    parts[PART_weft] += counted.shared - parts[PART_shared];
    MEMORY_PARTS(SET_PART)
    row->resident_bytes = counted.anonymous + counted.files + counted.shared;
    row->swapped_bytes = counted.swapped;
    return true;
}
