// What the writers of rows and of zones share.
//
// Locks are taken in this order: a table of events, `shared_zones` or `pools`;
// `definitions_lock`, `lock`.
#pragma once

#include "base/interner.h"
#include "trace/file_index.h"
#include "trace/held_block.h"
#include "trace/row_codec.h"
#include "trace/writer.h"
#include "trace/zones/zone_codec.h"
#include "trace/zones/zone_digest.h"

#include <pthread.h>
#include <stdatomic.h>

struct row_buffer {
    pthread_mutex_t lock; // tables of definitions use `definitions_lock` instead
    struct block_header header;
    struct bytes columns[BLOCK_MAX_COLUMNS];
    struct row_history history;
    uint64_t total_rows;
};

// The block that quiet tracks share.
struct shared_zones {
    pthread_mutex_t lock;
    struct block_header header;
    struct bytes columns[ZONE_COLUMNS];
    uint64_t blocks_written;
};

struct pool_ids {
    pthread_mutex_t lock;
    struct interner ids;
    ARRAY(struct trace_pool) rows; // by id - 1, without their names
};

// Scratch memory for making blocks; there are as many as threads that do so at once.
struct block_buffer {
    struct column_packer packer;
    struct zone_decoder decoder;
    struct digester digester;
    struct bytes payload;
    struct bytes blocks; // made, and not yet written
};

// Calls come fast enough for one lock to cap their rate, so threads are dealt out to that many
// buffers, which follow those of the tables.
enum { CALL_BUFFERS = 16, ROW_BUFFERS = TRACE_TABLE_LIMIT + CALL_BUFFERS };

struct trace_writer {
    struct row_buffer tables[ROW_BUFFERS];
    struct shared_zones shared_zones;
    struct pool_ids pools;
    struct interner lost_kinds; // under the lock of the table of losses
    _Atomic uint64_t heap_allocations;
    pthread_mutex_t definitions_lock;
    uint64_t block_events; // about the most zones or allocations in a block; set before any

    pthread_mutex_t lock; // of all below
    ARRAY(struct block_buffer *) idle_buffers;
    ARRAY(struct zone_track *) tracks; // those that are open
    struct held_blocks held;           // in place of a file
    ARRAY(struct definition_id) retired;
    ARRAY(uint32_t) unused_ids[TRACE_FIRST_EVENT_TABLE];
    FILE *file;                  // or NULL; never changes
    struct write_behind *behind; // or NULL
    struct file_index index;     // of what follows the last one in the file
    char *path;
    uint64_t size;
    bool failed;
    struct error error;
};

// The calling thread has it to itself until block_buffer_write_events().
struct block_buffer *block_buffer_take(struct trace_writer *writer);
void block_buffer_add_block(struct block_buffer *buffer, struct block_header header,
                            const struct bytes *columns, size_t count, uint32_t noisy);
// Writes the pending definitions, then the buffer's blocks in one piece, and takes it back.
void block_buffer_write_events(struct trace_writer *writer, struct block_buffer *buffer);

// The caller holds the lock of `shared_zones`.
void shared_zones_write(struct trace_writer *writer);
