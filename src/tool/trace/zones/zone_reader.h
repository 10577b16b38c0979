// Decodes the zones of one block at a time, for the streams, summaries and outlines of zones.h.
#pragma once

#include "trace/reader_internal.h"
#include "trace/zones/reentries.h"

// Zero-initialised but for `trace` it is ready.
struct zone_reader {
    struct trace *trace;
    bool marks_reentries;
    struct reentries reentries;
    struct block *block;
    struct block_loader loader;
    struct zone_decoder decoder;
    struct trace_zone zones[ZONE_BATCH];
};

// False if the block is damaged, or reading is interrupted.
bool zone_reader_load(struct zone_reader *reader, struct block *block);
// NULL if it has none.
struct block *zone_block_summary(const struct trace *trace, struct block *zones);
// Loads that instead, without the columns of `skipped`. NULL unless it can stand for the block's
// zones in the range.
struct block *zone_reader_load_summary(struct zone_reader *reader, struct block *zones,
                                       const struct trace_filter *range, uint32_t skipped);
// False after the block's last run. The run's thread is `decoder.track`.
bool zone_reader_next_run(struct zone_reader *reader);
// Fills `zones`, and returns how many; 0 at the end of the run.
size_t zone_reader_read(struct zone_reader *reader);
// The same for at most that many, up to ZONE_BATCH.
size_t zone_reader_read_up_to(struct zone_reader *reader, size_t most);
// The innermost zone that the run left open, as if it were cut off at `end_ns`.
struct trace_zone zone_reader_abandon(struct zone_reader *reader, int64_t end_ns);
void zone_reader_free(struct zone_reader *reader);
