// Finds the innermost zone at a time, by stepping through each thread's runs as its time advances.
#include "trace/zones/zone_reader.h"

#include "base/memory.h"

struct run {
    int64_t last_ns;
    struct block *block;                      // NULL for a run of a shared block,
    struct byte_reader columns[ZONE_COLUMNS]; // which stays unpacked, and starts here
};

struct cursor {
    ARRAY(struct run) runs;
    size_t next_run;
    int64_t run_last_ns, asked_ns;
    struct bytes raw; // of the current run, if it has a block of its own
    struct zone_decoder decoder;
    bool has_next;
    struct trace_zone next; // the first to end after the last time that was asked for
};

struct trace_zone_finder {
    struct zone_reader reader;
    struct map cursors; // by thread
    ARRAY(uint8_t *) shared_blocks;
};

static void add_run(struct trace_zone_finder *finder, uint32_t thread, struct run run) {
    struct cursor *cursor = map_get_pointer(&finder->cursors, thread);
    if (!cursor) {
        cursor = memory_zeroed(1, sizeof *cursor);
        cursor->run_last_ns = cursor->asked_ns = INT64_MIN;
        map_put(&finder->cursors, thread, (uintptr_t)cursor);
    }
    // Most threads have one run, for which an array's first growth would be far too much.
    if (!cursor->runs.capacity)
        cursor->runs.items = memory_zeroed(cursor->runs.capacity = 1, sizeof run);
    ARRAY_PUSH(&cursor->runs, run);
}

static void add_shared_runs(struct trace_zone_finder *finder) {
    struct zone_reader *reader = &finder->reader;
    for (struct run run = {0};;) {
        memcpy(run.columns, reader->decoder.columns, sizeof run.columns);
        if (!zone_reader_next_run(reader))
            break;
        while (zone_reader_read(reader))
            continue;
        run.last_ns = reader->decoder.time_ns;
        add_run(finder, reader->decoder.track, run);
    }
    ARRAY_PUSH(&finder->shared_blocks, reader->loader.unpacker.raw.items);
    reader->loader.unpacker.raw = (struct bytes){0};
}

struct trace_zone_finder *trace_zone_finder_open(struct trace *trace,
                                                 const struct trace_filter *filter) {
    struct trace_zone_finder *finder = memory_zeroed(1, sizeof *finder);
    finder->reader.trace = trace;
    // What an unfinished trace left open lasts beyond its block.
    struct trace_filter wanted = *filter;
    wanted.from_ns = trace->finished ? filter->from_ns : INT64_MIN;
    if (trace_fiber_runs(trace)->count)
        wanted.thread = 0, wanted.threads = NULL;
    ARRAY_EACH (block, &trace->zone_blocks) {
        if (block->header.type != BLOCK_ZONES || !block_is_selected(trace, block, &wanted))
            continue;
        if (block->header.track)
            add_run(finder, block->header.track,
                    (struct run){.last_ns = block->header.last_ns, .block = block});
        else if (zone_reader_load(&finder->reader, block))
            add_shared_runs(finder);
    }
    return finder;
}

static void read_next(struct cursor *cursor) {
    cursor->has_next = zone_decoder_read(&cursor->decoder, &cursor->next, 1);
}

// The loader is shared, so the cursor trades its memory for the one that holds its block.
static bool load_own_block(struct trace_zone_finder *finder, struct cursor *cursor,
                           struct run *run) {
    struct column_unpacker *unpacker = &finder->reader.loader.unpacker;
    if (!block_load(finder->reader.trace, run->block, &finder->reader.loader))
        return false;
    memcpy(run->columns, unpacker->columns, sizeof run->columns);
    struct bytes previous = cursor->raw;
    cursor->raw = unpacker->raw;
    unpacker->raw = previous;
    return true;
}

static void seek_run(struct trace_zone_finder *finder, struct cursor *cursor, int64_t time_ns) {
    struct run *run = &cursor->runs.items[cursor->next_run++];
    while (run->last_ns <= time_ns && cursor->next_run < cursor->runs.count)
        run = &cursor->runs.items[cursor->next_run++];
    cursor->run_last_ns = run->last_ns;
    cursor->has_next = false;
    cursor->decoder.open.count = 0;
    if (run->block && !load_own_block(finder, cursor, run))
        return;
    zone_decoder_start(&cursor->decoder, run->columns);
    if (zone_decoder_next_run(&cursor->decoder))
        read_next(cursor);
}

// A fiber is asked about for one thread after another, so its time may step back.
static void rewind_to(struct cursor *cursor, int64_t time_ns) {
    while (cursor->next_run && (cursor->next_run == cursor->runs.count ||
                                cursor->runs.items[cursor->next_run - 1].last_ns > time_ns))
        cursor->next_run--;
    cursor->run_last_ns = INT64_MIN;
}

static uint32_t site_on_track(struct trace_zone_finder *finder, uint32_t thread, int64_t time_ns) {
    struct cursor *cursor = map_get_pointer(&finder->cursors, thread);
    if (!cursor)
        return 0;
    if (time_ns < cursor->asked_ns)
        rewind_to(cursor, time_ns);
    cursor->asked_ns = time_ns;
    if (time_ns >= cursor->run_last_ns && cursor->next_run < cursor->runs.count)
        seek_run(finder, cursor, time_ns);
    while (cursor->has_next && cursor->next.start_ns + cursor->next.dur_ns <= time_ns)
        read_next(cursor);
    // No zone ends between the time and `next`, so it is in `next` or in one of its ancestors.
    uint32_t site = cursor->has_next && cursor->next.start_ns <= time_ns ? cursor->next.site : 0;
    for (size_t depth = cursor->decoder.open.count; depth && !site; depth--)
        if (cursor->decoder.open.items[depth - 1].start_ns <= time_ns)
            site = cursor->decoder.open.items[depth - 1].site;
    return checked_id(finder->reader.trace, TRACE_SITES, site);
}

uint32_t trace_zone_finder_site(struct trace_zone_finder *finder, uint32_t thread,
                                int64_t time_ns) {
    uint32_t fiber = trace_fiber_at(finder->reader.trace, thread, time_ns);
    uint32_t site = fiber ? site_on_track(finder, fiber, time_ns) : 0;
    return site ? site : site_on_track(finder, thread, time_ns);
}

void trace_zone_finder_close(struct trace_zone_finder *finder) {
    MAP_EACH (entry, &finder->cursors) {
        struct cursor *cursor = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(&cursor->runs);
        ARRAY_FREE(&cursor->raw);
        zone_decoder_free(&cursor->decoder);
        free(cursor);
    }
    ARRAY_EACH (raw, &finder->shared_blocks)
        free(*raw);
    ARRAY_FREE(&finder->shared_blocks);
    map_free(&finder->cursors);
    zone_reader_free(&finder->reader);
    free(finder);
}
