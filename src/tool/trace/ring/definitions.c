// Keeps the definitions from growing without end. The recorder retires the ids of processes,
// threads and names that it has forgotten; once their events are gone too, it gets them back.
#include "trace/ring/state.h"

#include "base/numbers.h"
#include "trace/heap/heap_decoder.h"
#include "trace/writer_internal.h"
#include "trace/zone_writer.h"

enum { FEWEST_ROWS_TO_COMPACT = 4096 };
// A cut looks at counters from before its range, in blocks that reach into it.
#define GRACE_NS NS_PER_S

void ring_keep_definitions(struct ring *ring, struct held_block *block) {
    bool may_be_replaced = is_replaceable(block->header.type);
    struct held_blocks *blocks = may_be_replaced ? &ring->replaceable : &ring->lasting;
    ARRAY_PUSH(blocks, block);
    ring->replaceable_rows += may_be_replaced ? block->header.count : 0;
}

static void compact(struct ring *ring) {
    struct trace *trace = trace_open_excerpt(&ring->replaceable);
    struct trace_writer *writer = trace_writer_open(NULL, "memory");
    ring->replaceable_rows = 0;
    for (enum trace_table table = 0; table < TRACE_FIRST_EVENT_TABLE; table++) {
        for (uint32_t id = 1; id <= trace_last_id(trace, table); id++) {
            const uint32_t *row = trace_definition(trace, table, id);
            if (*row)
                trace_writer_add(writer, table, row);
        }
        ring->replaceable_rows += trace_last_id(trace, table);
    }
    trace_close(trace);
    held_blocks_free(&ring->replaceable);
    trace_writer_close_into(writer, &ring->replaceable);
    ring->compacted_rows = ring->replaceable_rows;
}

// The name of an open zone is still needed, so that one stays with the writer for now.
static void take_retired(struct ring *ring) {
    struct trace_writer *writer = ring->writer;
    struct map open_sites = {0};
    size_t kept = 0;
    pthread_mutex_lock(&writer->lock);
    if (writer->retired.count)
        zone_tracks_list_open_sites(writer, &open_sites);
    ARRAY_EACH (retired, &writer->retired) {
        if (retired->table == TRACE_SITES && map_get(&open_sites, retired->id))
            writer->retired.items[kept++] = *retired;
        else
            ARRAY_PUSH(&ring->retired,
                       (struct retired_id){*retired, ring->collected_ns + GRACE_NS});
    }
    writer->retired.count = kept;
    pthread_mutex_unlock(&writer->lock);
    map_free(&open_sites);
}

static void hand_back(struct ring *ring, struct definition_id unused) {
    struct heap_decoder *decoder = unused.table == TRACE_PROCESSES
                                       ? (void *)(uintptr_t)map_remove(&ring->heaps, unused.id)
                                       : NULL;
    if (decoder)
        heap_decoder_release(decoder);
    free(decoder);
    pthread_mutex_lock(&ring->writer->lock);
    ARRAY_PUSH(&ring->writer->unused_ids[unused.table], unused.id);
    pthread_mutex_unlock(&ring->writer->lock);
}

void ring_tidy_definitions(struct ring *ring) {
    take_retired(ring);
    size_t count = 0;
    // A snapshot has older events, and may not have their definitions yet.
    for (; !ring->incomplete_snapshots && count < ring->retired.count &&
           ring->retired.items[count].unused_from_ns < ring->horizon_ns;
         count++)
        hand_back(ring, ring->retired.items[count].definition);
    ARRAY_REMOVE_FIRST(&ring->retired, count);
    if (ring->replaceable_rows > 2 * ring->compacted_rows + FEWEST_ROWS_TO_COMPACT)
        compact(ring);
}
