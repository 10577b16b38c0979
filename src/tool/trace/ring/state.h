// What the parts of the ring share.
#pragma once

#include "trace/held_block.h"
#include "trace/loss_sums.h"
#include "trace/reader_internal.h"
#include "trace/ring.h"
#include "trace/zones/zone_codec.h"

// Some bytes of the ring, taken to be spread evenly over a time.
struct share {
    struct held_block *block; // NULL where it only stands for the room of definitions
    uint64_t bytes;
    int64_t first_ns, last_ns;
    int64_t arrived_ns; // no event of it, or of an earlier share, lasts beyond this
};

struct retired_id {
    struct definition_id definition;
    int64_t unused_from_ns;
};

struct ring {
    struct trace_writer *writer;
    struct ring_watcher watcher;
    struct column_unpacker unpacker;
    struct zone_decoder zones;

    ARRAY(struct share) shares; // in order of arrival
    _Atomic uint64_t size;      // other threads read it for display; it publishes nothing
    int64_t horizon_ns, read_ns, collected_ns;

    // What is left of dropped events.
    struct loss_sums losses;
    struct map heaps;     // by process, a struct heap_decoder that has read its dropped blocks
    struct trace anybody; // for those decoders: it takes every id for valid

    struct held_blocks lasting;     // definitions
    struct held_blocks replaceable; // those of the tables whose ids are used again
    uint64_t replaceable_rows, compacted_rows;
    ARRAY(struct retired_id) retired; // in order of time
    size_t incomplete_snapshots;
};

static inline bool is_replaceable(unsigned table) {
    return table == TRACE_PROCESSES || table == TRACE_THREADS || table == TRACE_SITES;
}

// Takes over the reference.
void ring_keep_definitions(struct ring *ring, struct held_block *block);
// Hands back to the writer the ids that no kept event has, and drops rows that were replaced.
void ring_tidy_definitions(struct ring *ring);
