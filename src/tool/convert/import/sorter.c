#include "convert/import/sorter.h"

#include "base/binary_heap.h"
#include "base/numbers.h"
#include "base/scratch_file.h"

#include <errno.h>
#include <unistd.h>

enum { PREFETCHED_ITEMS = 16 };
enum { ARENA_BYTES = 32 << 20, LEAST_READ_BYTES = 4 << 10, MOST_READ_BYTES = 256 << 10 };

struct sorted_run {
    uint64_t offset, end; // of what is still in the scratch file
    struct bytes buffer;
    size_t next; // where its first item is in the buffer
};

// Most comparisons need no more than this, and so stay in the cache.
struct sort_key {
    uint64_t track;
    int64_t time_ns;
    const struct item *item;
};

static size_t size_of(const struct item *item) {
    return sizeof *item + (item->text_length ? (item->text_length + 8) & ~7u : 0);
}

static inline int compare_items(const struct item *a, const struct item *b) {
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    return a->end_ns != b->end_ns ? COMPARE(b->end_ns, a->end_ns)
                                  : COMPARE(a->position, b->position);
}

static inline bool precedes(const struct sort_key *a, const struct sort_key *b) {
    return a->track != b->track       ? a->track < b->track
           : a->time_ns != b->time_ns ? a->time_ns < b->time_ns
                                      : compare_items(a->item, b->item) < 0;
}

// Faster than qsort(), above all on what is nearly in order. `spare` has room for half the keys.
static void merge_sort(struct sort_key *keys, size_t count, struct sort_key *spare) {
    if (count < 2)
        return;
    struct sort_key *right = keys + count / 2, *end = keys + count;
    merge_sort(keys, count / 2, spare);
    merge_sort(right, count - count / 2, spare);
    if (!precedes(right, right - 1))
        return;
    memcpy(spare, keys, count / 2 * sizeof *keys);
    for (const struct sort_key *left = spare; keys < right;)
        *keys++ = right < end && precedes(right, left) ? *right++ : *left++;
}

static void fail(struct sorter *sorter, const char *verb) {
    if (!sorter->has_failed)
        error_set_errno(&sorter->error, "cannot %s a temporary file (TMPDIR sets the folder)",
                        verb);
    sorter->has_failed = true;
}

static void sort_arena(struct sorter *sorter) {
    for (size_t offset = 0; offset < sorter->arena.count;) {
        const struct item *item = (const void *)(sorter->arena.items + offset);
        ARRAY_PUSH(&sorter->sorted, (struct sort_key){item->track, item->time_ns, item});
        offset += size_of(item);
    }
    ARRAY_RESERVE(&sorter->spare, sorter->sorted.count / 2);
    merge_sort(sorter->sorted.items, sorter->sorted.count, sorter->spare.items);
}

static void write_run(struct sorter *sorter) {
    struct bytes batch = {0};
    sort_arena(sorter);
    ARRAY_EACH (key, &sorter->sorted) {
        if (ARRAY_LAST(&sorter->sorted) - key >= PREFETCHED_ITEMS)
            __builtin_prefetch(key[PREFETCHED_ITEMS].item);
        bytes_put(&batch, key->item, size_of(key->item));
        if (batch.count < MOST_READ_BYTES && key != ARRAY_LAST(&sorter->sorted))
            continue;
        if (fwrite(batch.items, 1, batch.count, sorter->scratch) != batch.count)
            fail(sorter, "write");
        batch.count = 0;
    }
    ARRAY_FREE(&batch);
    uint64_t start = sorter->scratch_size;
    sorter->scratch_size += sorter->arena.count;
    ARRAY_PUSH(&sorter->runs, (struct sorted_run){.offset = start, .end = sorter->scratch_size});
}

static void spill(struct sorter *sorter) {
    if (!sorter->scratch && !sorter->has_failed)
        sorter->has_failed = !(sorter->scratch = scratch_file_open(&sorter->error));
    if (!sorter->has_failed && sorter->arena.count)
        write_run(sorter);
    sorter->arena.count = sorter->sorted.count = 0;
}

void sorter_add(struct sorter *sorter, const struct item *item, const char *text) {
    size_t size = size_of(item);
    if (sorter->arena.count + size > ARENA_BYTES)
        spill(sorter);
    ARRAY_RESERVE(&sorter->arena, sorter->arena.count + size);
    uint8_t *place = sorter->arena.items + sorter->arena.count;
    sorter->arena.count += size;
    memset(place + size - 8, 0, 8);
    memcpy(place, item, sizeof *item);
    if (item->text_length)
        memcpy(place + sizeof *item, text, item->text_length);
}

static const struct item *first_of(const struct sorted_run *run) {
    return (const void *)(run->buffer.items + run->next);
}

// Has at least `size` bytes in the buffer, unless the run ends first.
static bool have_bytes(struct sorter *sorter, struct sorted_run *run, size_t size) {
    if (run->buffer.count - run->next >= size)
        return true;
    ARRAY_REMOVE_FIRST(&run->buffer, run->next);
    run->next = 0;
    size_t share =
        min_u64(MOST_READ_BYTES, max_u64(LEAST_READ_BYTES, ARENA_BYTES / 2 / sorter->runs.count));
    size_t wanted = min_u64(max_u64(size, share), run->end - run->offset);
    if (!wanted)
        return false;
    ARRAY_RESERVE(&run->buffer, run->buffer.count + wanted);
    errno = EIO;
    if (pread(fileno(sorter->scratch), run->buffer.items + run->buffer.count, wanted,
              (off_t)run->offset) != (ssize_t)wanted)
        fail(sorter, "read");
    run->offset += wanted;
    run->buffer.count += wanted;
    return !sorter->has_failed;
}

static bool load_first(struct sorter *sorter, struct sorted_run *run) {
    return have_bytes(sorter, run, sizeof(struct item)) &&
           have_bytes(sorter, run, size_of(first_of(run)));
}

static int compare_runs(const void *first, const void *second) {
    return compare_items(first_of(first), first_of(second));
}

static void start_merging(struct sorter *sorter) {
    spill(sorter);
    ARRAY_FREE(&sorter->arena);
    ARRAY_FREE(&sorter->sorted);
    ARRAY_FREE(&sorter->spare);
    if (fflush(sorter->scratch) != 0)
        fail(sorter, "write");
    ARRAY_EACH (run, &sorter->runs)
        load_first(sorter, run);
    if (!sorter->has_failed)
        ARRAY_SORT(&sorter->runs, compare_runs);
}

static void advance_first_run(struct sorter *sorter) {
    struct sorted_run *runs = sorter->runs.items;
    runs->next += size_of(first_of(runs));
    if (!load_first(sorter, runs)) {
        ARRAY_FREE(&runs->buffer);
        *runs = runs[--sorter->runs.count];
    }
    binary_heap_sift_down(runs, sorter->runs.count, sizeof *runs, compare_runs);
}

const struct item *sorter_next(struct sorter *sorter) {
    if (!sorter->is_sealed)
        (sorter->scratch ? start_merging : sort_arena)(sorter);
    else if (sorter->runs.count && !sorter->has_failed)
        advance_first_run(sorter);
    sorter->is_sealed = true;
    if (sorter->has_failed)
        return NULL;
    if (sorter->runs.count)
        return first_of(sorter->runs.items);
    return sorter->next < sorter->sorted.count ? sorter->sorted.items[sorter->next++].item : NULL;
}

void sorter_free(struct sorter *sorter) {
    ARRAY_EACH (run, &sorter->runs)
        ARRAY_FREE(&run->buffer);
    ARRAY_FREE(&sorter->runs);
    ARRAY_FREE(&sorter->arena);
    ARRAY_FREE(&sorter->sorted);
    ARRAY_FREE(&sorter->spare);
    if (sorter->scratch)
        fclose(sorter->scratch);
    sorter->scratch = NULL;
}
