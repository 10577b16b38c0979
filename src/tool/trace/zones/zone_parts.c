// Deals the blocks of zones out to threads. Each gets a view of the trace, which shares the file
// and the definitions, and has its own list of blocks and its own warnings.
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "trace/reader_internal.h"
#include "trace/zones/zone_reader.h"

enum { FEWEST_ZONES = 250000, MOST_PARTS = 32 };

struct part {
    struct trace view;
    ARRAY(struct block *) originals; // of its blocks
    uint64_t zones;
    struct sharing *sharing;
    pthread_t thread;
    bool has_thread;
};

struct sharing {
    struct trace *trace;
    struct part *parts;
    trace_part_reader *read;
    void *context;
    pthread_mutex_t file_lock;
    bool is_given_up;
};

static bool is_wanted(const struct trace *trace, const struct block *block,
                      const struct trace_filter *filter) {
    return block->header.type == BLOCK_ZONES && block_is_selected(trace, block, filter);
}

size_t trace_zone_part_count(const struct trace *trace, const struct trace_filter *filter) {
    uint64_t zones = 0;
    ARRAY_EACH (block, &trace->zone_blocks)
        zones += is_wanted(trace, block, filter) ? block->header.count : 0;
    return max_u64(1, min_u64(zones / FEWEST_ZONES, min_u64(host_own_processors(), MOST_PARTS)));
}

// Only the calling thread may ask the trace's owner.
static bool is_given_up(void *context) {
    struct part *part = context;
    struct sharing *sharing = part->sharing;
    if (part == sharing->parts && trace_is_interrupted(sharing->trace))
        __atomic_store_n(&sharing->is_given_up, true, __ATOMIC_RELAXED);
    return __atomic_load_n(&sharing->is_given_up, __ATOMIC_RELAXED);
}

static void open_view(struct sharing *sharing, struct part *part) {
    const struct trace *trace = sharing->trace;
    part->sharing = sharing;
    part->view =
        (struct trace){.file = trace->file,
                       .file_lock = trace->file_lock ? trace->file_lock : &sharing->file_lock,
                       .file_size = trace->file_size,
                       .finished = trace->finished,
                       .end_ns = trace->end_ns,
                       .definitions = trace->definitions,
                       .is_given_up = is_given_up,
                       .interruption_context = part};
    if (part == sharing->parts)
        part->view.left_open = trace->left_open;
}

static void hand_over(struct part *part, struct block *block) {
    ARRAY_PUSH(&part->view.zone_blocks, *block);
    ARRAY_PUSH(&part->originals, block);
}

// A clipper needs all blocks that cross an edge of the range, so the first part has those.
static void deal(struct sharing *sharing, size_t count, const struct trace_filter *filter) {
    ARRAY_EACH (block, &sharing->trace->zone_blocks) {
        if (!is_wanted(sharing->trace, block, filter))
            continue;
        struct part *part = sharing->parts;
        if (block->header.first_ns >= filter->from_ns && block->header.last_ns < filter->to_ns)
            for (size_t i = 1; i < count; i++)
                part = sharing->parts[i].zones < part->zones ? &sharing->parts[i] : part;
        hand_over(part, block);
        struct block *summary = zone_block_summary(sharing->trace, block);
        if (summary)
            hand_over(part, summary);
        part->zones += block->header.count;
    }
}

static void *read_part(void *argument) {
    struct part *part = argument;
    struct sharing *sharing = part->sharing;
    sharing->read(sharing->context, (size_t)(part - sharing->parts), &part->view);
    return NULL;
}

static void close_view(struct trace *trace, struct part *part) {
    trace->events_loaded += part->view.events_loaded;
    for (size_t i = 0; i < part->originals.count; i++)
        if (part->view.zone_blocks.items[i].damaged)
            block_mark_damaged(trace, part->originals.items[i]);
    ARRAY_EACH (warning, &part->view.warnings)
        free(*warning);
    ARRAY_FREE(&part->view.warnings);
    ARRAY_FREE(&part->view.zone_blocks);
    ARRAY_FREE(&part->originals);
}

void trace_read_zone_parts(struct trace *trace, const struct trace_filter *filter, size_t count,
                           trace_part_reader *read, void *context) {
    if (count == 1) {
        read(context, 0, trace);
        return;
    }
    struct part *parts = memory_zeroed(count, sizeof *parts);
    struct sharing sharing = {.trace = trace, .parts = parts, .read = read, .context = context};
    pthread_mutex_init(&sharing.file_lock, NULL);
    for (size_t i = 0; i < count; i++)
        open_view(&sharing, &parts[i]);
    deal(&sharing, count, filter);
    for (struct part *part = parts + 1; part < parts + count; part++)
        part->has_thread = helper_thread_start(&part->thread, "weft-decode", read_part, part) == 0;
    for (struct part *part = parts; part < parts + count; part++)
        if (part->has_thread)
            pthread_join(part->thread, NULL);
        else
            read_part(part);
    for (size_t i = 0; i < count; i++)
        close_view(trace, &parts[i]);
    pthread_mutex_destroy(&sharing.file_lock);
    free(parts);
}
