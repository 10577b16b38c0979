// Puts a track's finished runs in the file: a long one as a block of its own, with its summary and
// tiles, and a short one in the block that quiet tracks share. It belongs to a zone track, and is
// used on that track's thread.
#pragma once

#include "trace/writer.h"
#include "trace/zones/pyramid.h"

struct zone_run {
    struct block_header header; // as if the run were alone in its block
    int64_t start_ns;
    struct bytes columns[ZONE_COLUMNS];
};

// What has to be remembered of a track between its runs. Zero-initialised it is ready.
struct zone_blocks {
    uint64_t shared_block;    // the number, from 1, of the last shared block that it is in
    ARRAY(struct tile) tiles; // by level, those not yet full
};

void zone_blocks_write(struct zone_blocks *blocks, struct trace_writer *writer,
                       const struct zone_run *run);
// Writes the top of the pyramid, and frees it.
void zone_blocks_finish(struct zone_blocks *blocks, struct trace_writer *writer, uint32_t track);
