#include "trace/ring/state.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/heap/heap_decoder.h"
#include "trace/zone_writer.h"

struct snapshot {
    struct held_blocks blocks;
    struct map heaps; // as in the ring
    int64_t end_ns;
};

struct snapshot *ring_snapshot(struct ring *ring, struct trace_writer *unfinished, int64_t now_ns) {
    struct snapshot *snapshot = memory_zeroed(1, sizeof *snapshot);
    snapshot->end_ns = now_ns;
    ARRAY_EACH (share, &ring->shares)
        if (share->block)
            held_blocks_share(&snapshot->blocks, share->block);
    zone_tracks_copy_open(ring->writer, unfinished, now_ns);
    loss_sums_write(&ring->losses, unfinished, 0);
    trace_writer_close_into(unfinished, &snapshot->blocks);
    MAP_EACH (entry, &ring->heaps)
        map_put(&snapshot->heaps, entry->key,
                (uintptr_t)heap_decoder_copy((void *)(uintptr_t)entry->value));
    ring->incomplete_snapshots++;
    return snapshot;
}

void ring_complete(struct ring *ring, struct snapshot *snapshot) {
    INVARIANT(ring->incomplete_snapshots);
    ARRAY_EACH (block, &ring->lasting)
        held_blocks_share(&snapshot->blocks, *block);
    ARRAY_EACH (block, &ring->replaceable)
        held_blocks_share(&snapshot->blocks, *block);
    ring->incomplete_snapshots--;
}

struct cut_counts snapshot_save(struct snapshot *snapshot, int64_t from_ns, int64_t to_ns,
                                bool is_period, struct trace_writer *writer) {
    struct cut_counts counts = {0};
    if (writer) {
        struct trace *trace = trace_open_blocks(&snapshot->blocks, snapshot->end_ns);
        trace->heap_origins = snapshot->heaps;
        trace->has_reused_ids = true;
        trace->is_cut_into_periods = is_period;
        counts = trace_cut(trace, min_i64(from_ns, snapshot->end_ns), to_ns, writer);
        trace_close(trace);
    } else {
        heap_decoders_free(&snapshot->heaps);
    }
    held_blocks_free(&snapshot->blocks);
    free(snapshot);
    return counts;
}
