// What the parts of the reader share. A trace is for one thread at a time.
#pragma once

#include "base/interner.h"
#include "trace/fiber_runs.h"
#include "trace/row_codec.h"
#include "trace/wait_calls.h"
#include "trace/zones.h"

#include <pthread.h>
#include <stdio.h>

// What reading a block of rows has shown.
struct row_ends {
    int64_t after_ns; // all end before this
    // If not 0, `early_rows` has all that start before this. Those are a few long ones, for which
    // the block would else be decoded at every look at an earlier time.
    int64_t first_ns;
    struct bytes early_rows;
};

// Ten billion zones make half a million of these.
struct block {
    struct block_header header;
    uint64_t offset;        // of its header in the file
    const uint8_t *payload; // if it is in memory instead
    struct row_ends *ends;  // or NULL
    // Shared traces share their blocks of zones.
    _Atomic bool damaged;           // found so, and warned of
    _Atomic uint32_t empty_columns; // a bit for each, and the highest once that is known
};

struct blocks {
    struct block *items; // in the order of the file
    size_t count, capacity;
};

// The time that so many neighbouring blocks of zones cover, by which a short range skips them.
enum { BLOCKS_PER_SPAN = 64 };

struct block_spans {
    struct block_header *items;
    size_t count, capacity;
};

struct symbol_range {
    size_t first, count;
};

struct definitions {
    struct bytes rows[TRACE_FIRST_EVENT_TABLE]; // by id, with the blank row at 0
    uint32_t last_ids[TRACE_FIRST_EVENT_TABLE];
    uint64_t skippable_ids[TRACE_FIRST_EVENT_TABLE];
    ARRAY(struct trace_info) info;
    ARRAY(struct trace_symbol) symbols;
    ARRAY(struct symbol_range) symbols_by_location;
    struct interner strings;
    uint32_t *first_sites;  // by site, the first that has its name
    uint32_t *shown_stacks; // or NULL; see shown_stacks.h
    uint32_t last_recorded_stack;
};

struct derived {
    const struct trace_derivation *how;
    void *made;
    bool is_partial;
};

struct trace_sharing {
    pthread_mutex_t file_lock;
    _Atomic size_t traces;
};

struct trace {
    struct trace_sharing *sharing; // or NULL
    FILE *file;
    pthread_mutex_t *file_lock; // or NULL, unless it is shared or a view of zones/zone_parts.c
    uint64_t file_size;
    struct blocks zone_blocks; // with their summaries and tiles
    struct block_spans zone_spans;
    struct blocks blocks;      // all others
    uint64_t amendment_offset; // of the end block, or else behind the last whole block
    bool finished;
    int64_t end_ns;
    ARRAY(char *) warnings;
    struct definitions definitions;
    struct wait_calls wait_calls;
    struct fiber_runs fiber_runs;
    ARRAY(struct trace_zone) left_open; // in an unfinished trace, by each track's last run
    // Of a flight recording, whose oldest blocks are gone. A cut takes over the decoders.
    struct map heap_origins; // by process, a struct heap_decoder that has read those
    bool has_reused_ids, is_cut_into_periods;
    bool is_excerpt; // its definitions may refer to others that it lacks
    ARRAY(struct derived) derived;
    uint64_t events_loaded;
    bool (*is_given_up)(void *context); // or NULL
    void *interruption_context;
};

// Loads one block after another into the same memory. Zero-initialised it is ready.
struct block_loader {
    struct bytes payload;
    struct column_unpacker unpacker;
};

// False if the block is damaged, of which it warns once, or if reading is interrupted.
bool block_load(struct trace *trace, struct block *block, struct block_loader *loader);
// Reads only the first bytes of the block, and those once.
bool block_lacks_column(struct trace *trace, struct block *block, unsigned column);
void block_loader_free(struct block_loader *loader);
void block_mark_damaged(struct trace *trace, struct block *block);
// Whether the block may hold something that the filter selects.
bool block_is_selected(const struct trace *trace, const struct block *block,
                       const struct trace_filter *filter);

// Returns how many bytes there were.
size_t trace_read_at(struct trace *trace, uint64_t offset, void *data, size_t size);
// Checks the payload without unpacking it.
bool block_verify(struct trace *trace, struct block *block, struct bytes *payload);
// Call it in the order of the file.
void blocks_add(struct trace *trace, struct block block);
// Adds the file's blocks, and warns of what is amiss.
void blocks_scan(struct trace *trace);
void blocks_free(struct blocks *blocks);

void definitions_load(struct trace *trace);
void definitions_free(struct definitions *definitions);
// Turns each id in an array of rows that has no definition into 0.
void definitions_check_ids(const struct trace *trace, const struct schema *schema, void *rows,
                           size_t count);

static inline uint32_t checked_id(const struct trace *trace, enum trace_table table, uint32_t id) {
    return id <= trace->definitions.last_ids[table] ? id : 0;
}

void zones_find_left_open(struct trace *trace);
