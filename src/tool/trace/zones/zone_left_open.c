// A recorder that finishes ends every zone. In a trace that lacks its end, the reader does.
#include "trace/zones/zone_reader.h"

#include "base/memory.h"
#include "base/numbers.h"

// Where a track's last run is: the block, and which of the block's runs.
struct last_run {
    const struct block *block;
    size_t index;
};

static void find_last_runs(struct zone_reader *reader, struct last_run *last_runs) {
    struct trace *trace = reader->trace;
    ARRAY_EACH (block, &trace->zone_blocks) {
        if (block->header.type != BLOCK_ZONES || block->damaged)
            continue;
        if (block->header.track) {
            last_runs[checked_id(trace, TRACE_THREADS, block->header.track)] =
                (struct last_run){block, 0};
        } else if (zone_reader_load(reader, block)) {
            for (size_t index = 0; zone_reader_next_run(reader); index++) {
                while (zone_reader_read(reader))
                    continue;
                last_runs[reader->decoder.track] =
                    (struct last_run){reader->decoder.open.count ? block : NULL, index};
            }
        }
    }
}

static void take_left_open(struct zone_reader *reader, const struct last_run *last_runs) {
    struct zone_decoder *decoder = &reader->decoder;
    for (size_t index = 0; zone_reader_next_run(reader); index++) {
        while (zone_reader_read(reader))
            continue;
        const struct last_run *last = &last_runs[decoder->track];
        int64_t end_ns =
            max_i64(decoder->time_ns, trace_thread(reader->trace, decoder->track)->end_ns);
        while (last->block == reader->block && last->index == index && decoder->open.count &&
               !decoder->failed)
            ARRAY_PUSH(&reader->trace->left_open, zone_reader_abandon(reader, end_ns));
    }
}

void zones_find_left_open(struct trace *trace) {
    size_t tracks = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct last_run *last_runs = memory_zeroed(tracks, sizeof *last_runs);
    bool *wanted = memory_zeroed(trace->zone_blocks.count, sizeof *wanted);
    struct zone_reader reader = {.trace = trace};
    find_last_runs(&reader, last_runs);
    for (size_t track = 0; track < tracks; track++)
        if (last_runs[track].block)
            wanted[last_runs[track].block - trace->zone_blocks.items] = true;
    for (size_t i = 0; i < trace->zone_blocks.count; i++)
        if (wanted[i] && zone_reader_load(&reader, &trace->zone_blocks.items[i]))
            take_left_open(&reader, last_runs);
    reentries_mark(&reader.reentries, trace, trace->left_open.items, trace->left_open.count, NULL);
    zone_reader_free(&reader);
    free(wanted);
    free(last_runs);
}
