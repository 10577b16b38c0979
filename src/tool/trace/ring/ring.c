#include "trace/ring/state.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/heap/heap_decoder.h"
#include "trace/writer_internal.h"

// A program may start threads and make up names without end, so their rows count as events do.
enum { DEFINITION_BYTES = 64, ALLOCATOR_BYTES = 16 };
// The ring is measured and dropped by the block, so a small one needs small blocks.
enum { RING_BYTES_PER_BLOCK_EVENT = 64, FEWEST_BLOCK_EVENTS = 1024 };

struct ring *ring_create(struct trace_writer *writer, uint64_t bytes, struct ring_watcher watcher) {
    INVARIANT(!writer->file);
    struct ring *ring = memory_zeroed(1, sizeof *ring);
    ring->writer = writer;
    writer->block_events = min_u64(
        writer->block_events, max_u64(bytes / RING_BYTES_PER_BLOCK_EVENT, FEWEST_BLOCK_EVENTS));
    ring->watcher = watcher;
    memset(ring->anybody.definitions.last_ids, 0xff, sizeof ring->anybody.definitions.last_ids);
    return ring;
}

void ring_destroy(struct ring *ring) {
    ARRAY_EACH (share, &ring->shares)
        if (share->block)
            held_block_release(share->block);
    ARRAY_FREE(&ring->shares);
    heap_decoders_free(&ring->heaps);
    loss_sums_free(&ring->losses);
    held_blocks_free(&ring->lasting);
    held_blocks_free(&ring->replaceable);
    ARRAY_FREE(&ring->retired);
    column_unpacker_free(&ring->unpacker);
    zone_decoder_free(&ring->zones);
    free(ring);
}

static bool unpack(struct ring *ring, struct held_block *block) {
    return columns_unpack(&ring->unpacker,
                          &(struct bytes){block->payload, block->header.size, block->header.size});
}

static void visit_rows(struct ring *ring, struct held_block *block,
                       void (*visit)(void *, enum trace_table, const void *), void *context) {
    struct row_history history = {{0}};
    union any_row row = {.bytes = {0}};
    const struct schema *schema = schema_of(block->header.type);
    for (uint64_t left = unpack(ring, block) ? block->header.count : 0;
         left && row_decode(schema, &ring->unpacker, &history, &row); left--)
        visit(context, block->header.type, &row);
}

static void show_zones(struct ring *ring, struct held_block *block) {
    struct trace_zone zones[ZONE_BATCH];
    if (!unpack(ring, block))
        return;
    zone_decoder_start(&ring->zones, ring->unpacker.columns);
    while (zone_decoder_next_run(&ring->zones))
        for (size_t count; (count = zone_decoder_read(&ring->zones, zones, ZONE_BATCH));)
            ring->watcher.zones(ring->watcher.context, zones, count);
}

static void add_share(struct ring *ring, struct share share) {
    INVARIANT(share.first_ns <= share.last_ns); // fits() divides by their distance
    ARRAY_PUSH(&ring->shares, share);
    ring->size += share.bytes;
}

static void widen_to_task(void *context, enum trace_table table, const void *row) {
    struct share *share = context;
    const struct trace_thread *thread = row;
    const struct trace_process *process = row;
    int64_t time_ns = table == TRACE_THREADS ? max_i64(thread->start_ns, thread->end_ns)
                                             : max_i64(process->start_ns, process->end_ns);
    share->first_ns = min_i64(share->first_ns, time_ns);
    share->last_ns = max_i64(share->last_ns, time_ns);
}

// Dated by the program's time. By the recorder's, which may lag, they would come after the last
// event, and could use up all the bytes of a range that holds none.
static struct share share_of_definitions(struct ring *ring, struct held_block *block,
                                         int64_t newest_ns, int64_t now_ns) {
    struct share share = {NULL, block->header.count * DEFINITION_BYTES, ring->read_ns, newest_ns,
                          now_ns};
    if (block->header.type == TRACE_SITES)
        return share;
    share.first_ns = now_ns;
    share.last_ns = 0;
    visit_rows(ring, block, widen_to_task, &share);
    share.last_ns = max_i64(share.last_ns, share.first_ns);
    return share;
}

// `newest_ns` is the last time of the events that come with the block.
static void take_block(struct ring *ring, struct held_block *block, int64_t newest_ns,
                       int64_t now_ns) {
    const struct block_header *header = &block->header;
    if (is_replaceable(header->type) || header->type == TRACE_FRAME_MARKS ||
        header->type == TRACE_SPANS || (header->type == TRACE_CALLS && ring->watcher.zones))
        visit_rows(ring, block, ring->watcher.row, ring->watcher.context);
    else if (header->type == BLOCK_ZONES && ring->watcher.zones)
        show_zones(ring, block);
    if (header->type >= TRACE_FIRST_EVENT_TABLE) {
        // A block's range starts with its longest event, but most of its events are recent.
        int64_t first_ns = min_i64(max_i64(header->first_ns, ring->read_ns), header->last_ns);
        add_share(ring, (struct share){block,
                                       header->size + sizeof *block + sizeof(struct share) +
                                           ALLOCATOR_BYTES,
                                       first_ns, header->last_ns, now_ns});
        return;
    }
    if (is_replaceable(header->type))
        add_share(ring, share_of_definitions(ring, block, newest_ns, now_ns));
    ring_keep_definitions(ring, block);
}

void ring_collect(struct ring *ring, int64_t read_ns, int64_t now_ns) {
    trace_writer_flush(ring->writer);
    struct held_blocks blocks = trace_writer_take_blocks(ring->writer);
    now_ns = max_i64(now_ns, ring->collected_ns);
    int64_t newest_ns = ring->read_ns;
    ARRAY_EACH (block, &blocks)
        if ((*block)->header.type >= TRACE_FIRST_EVENT_TABLE)
            newest_ns = max_i64(newest_ns, (*block)->header.last_ns);
    ARRAY_EACH (block, &blocks)
        take_block(ring, *block, newest_ns, now_ns);
    ARRAY_FREE(&blocks);
    ring->read_ns = min_i64(read_ns, now_ns);
    ring->collected_ns = now_ns;
}

static void add_loss(void *sums, enum trace_table table, const void *row) {
    (void)table;
    loss_sums_add(sums, row);
}

// A heap block makes sense only after all before it.
static void replay_heap(struct ring *ring, const struct held_block *block) {
    struct heap_decoder *decoder =
        heap_decoder_of(&ring->heaps, &ring->anybody, block->header.track);
    heap_decoder_skip(decoder, &(struct block){.header = block->header, .payload = block->payload});
}

static void drop(struct ring *ring, const struct share *share) {
    INVARIANT(share->bytes <= ring->size);
    ring->size -= share->bytes;
    if (!share->block)
        return;
    if (share->block->header.type == BLOCK_HEAP)
        replay_heap(ring, share->block);
    else if (share->block->header.type == TRACE_LOSSES)
        visit_rows(ring, share->block, add_loss, &ring->losses);
    held_block_release(share->block);
}

void ring_drop_before(struct ring *ring, int64_t time_ns) {
    size_t count = 0;
    for (; count < ring->shares.count; count++) {
        const struct share *share = &ring->shares.items[count];
        int64_t until_ns = max_i64(share->arrived_ns, share->last_ns);
        if (until_ns >= time_ns)
            break;
        ring->horizon_ns = max_i64(ring->horizon_ns, until_ns + 1);
        drop(ring, share);
    }
    ARRAY_REMOVE_FIRST(&ring->shares, count);
    INVARIANT(ring->shares.count || !ring->size);
    ring_tidy_definitions(ring);
}

int64_t ring_horizon_ns(const struct ring *ring) {
    return ring->horizon_ns;
}

uint64_t ring_size(const struct ring *ring) {
    return ring->size;
}

static bool fits(const struct ring *ring, int64_t from_ns, int64_t to_ns, uint64_t bytes) {
    double sum = 0;
    ARRAY_EACH (share, &ring->shares) {
        int64_t within_ns = min_i64(share->last_ns + 1, to_ns) - max_i64(share->first_ns, from_ns);
        if (within_ns > 0)
            sum += (double)share->bytes * (double)within_ns /
                   (double)(share->last_ns + 1 - share->first_ns);
    }
    return sum <= (double)bytes;
}

// The time furthest from `fixed_ns` towards `limit_ns` up to which the bytes suffice.
static int64_t reach(const struct ring *ring, int64_t fixed_ns, int64_t limit_ns, uint64_t bytes) {
    int64_t near_ns = fixed_ns;
    for (int64_t tried_ns = limit_ns; tried_ns != near_ns;
         tried_ns = near_ns + (limit_ns - near_ns) / 2) {
        if (fits(ring, min_i64(fixed_ns, tried_ns), max_i64(fixed_ns, tried_ns), bytes))
            near_ns = tried_ns;
        else
            limit_ns = tried_ns;
    }
    return near_ns;
}

int64_t ring_reach_back(const struct ring *ring, int64_t to_ns, uint64_t bytes) {
    return reach(ring, max_i64(to_ns, ring->horizon_ns), ring->horizon_ns, bytes);
}

int64_t ring_reach_forth(const struct ring *ring, int64_t from_ns, uint64_t bytes) {
    return reach(ring, from_ns, max_i64(from_ns, ring->collected_ns), bytes);
}
