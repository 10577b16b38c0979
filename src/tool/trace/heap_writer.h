// Writing heap events. The writer pairs each free with its allocation, by pool and address.
//
// A stream has the events of one process. Different streams may be written from different threads
// at once, each stream by one at a time. Close every stream before its writer.
#pragma once

#include "base/array.h"
#include "trace/writer.h"

#include <stddef.h>

// Kinds of loss after which a leak may be a false one. The writer counts the first: a block whose
// address was handed out again. The second is for the recorder, when events were dropped.
#define LOSS_MISSED_FREES "missed frees"
#define LOSS_HEAP_EVENTS "heap events"
// Counted by the writer, and harmless.
#define LOSS_UNKNOWN_FREES "frees of unknown blocks"

// The id of the pool with this kind and name, which is defined on first use. Takes a lock.
// `sample_bytes` is 0 unless the pool is sampled; frees of unknown blocks are then no loss.
uint32_t heap_pool_id(struct trace_writer *writer, enum trace_pool_kind kind, const char *name,
                      uint64_t sample_bytes);

// A realloc is a free and an allocation.
//
// In a pool of kind TRACE_POOL_MMAP a free releases `size` bytes from `address`, whatever blocks or
// parts of blocks lie there, and an allocation first releases what it covers. Round both to pages.
struct heap_event {
    int64_t time_ns; // one that is earlier than the previous event's counts as equal to it
    uint64_t address, size;
    uint32_t thread, pool;
    uint32_t stack; // of an allocation, or 0
    bool is_free;
    bool is_remainder; // no call allocated it, as with a block from before a cut
};

struct heap_stream;

// In all but the first, frees of unknown blocks are no loss.
enum heap_start {
    HEAP_STARTS_EMPTY,     // as after an exec
    HEAP_STARTS_INHERITED, // by a fork
    HEAP_STARTS_UNKNOWN,   // the process ran before, and is never scanned for leaks
};

struct heap_stream *heap_stream_open(struct trace_writer *writer, uint32_t process,
                                     enum heap_start start);
// Batches of some hundred events are fastest, since their lookups then overlap.
void heap_stream_append(struct heap_stream *stream, const struct heap_event *events, size_t count);
// Frees all blocks of a pool that is not of kind TRACE_POOL_MMAP.
void heap_stream_free_all(struct heap_stream *stream, uint32_t pool, uint32_t thread,
                          int64_t time_ns);
// Writes the buffered events, and the losses counted since the last time.
void heap_stream_flush(struct heap_stream *stream);
// Flushes, and frees the stream. The blocks that are left were never freed.
void heap_stream_close(struct heap_stream *stream);

struct heap_block {
    uint64_t address;
    uint64_t size : 61, reach : 3; // enum trace_reach
};

struct pool_inventory {
    uint32_t id;
    enum trace_pool_kind kind;
    ARRAY(struct heap_block) blocks; // ascending
};

// The live blocks of a process, for a scan.
struct heap_inventory {
    ARRAY(struct pool_inventory) pools; // those that have any
    uint64_t allocations;               // so far
    bool is_partial;                    // the process has other blocks too, as inherited ones
    struct pool_inventory freed;        // in a forked process, where its own blocks have been
    ARRAY(uint64_t) moving;             // the blocks that a realloc is at work on
};

struct heap_inventory heap_stream_inventory(const struct heap_stream *stream);
// The first of that kind, or NULL.
const struct pool_inventory *heap_inventory_pool(const struct heap_inventory *inventory,
                                                 enum trace_pool_kind kind);
void heap_inventory_free(struct heap_inventory *inventory);
// Writes the `reach` of the inventory's blocks. With NULL, all live blocks are reachable.
void heap_stream_add_scan(struct heap_stream *stream, const struct heap_inventory *inventory);
// Corrects that for one block.
void heap_stream_set_reach(struct heap_stream *stream, uint32_t pool, uint64_t address,
                           enum trace_reach reach);

struct footprint_range {
    uint64_t start, end;
    double weight; // how many blocks it stands for; 0 for a mapping of the program's
};

// Where a process's live blocks lie, as far as that tells how much of them is resident.
struct heap_footprint {
    enum heap_start start;
    uint64_t small_bytes;                 // an estimate if they are sampled
    ARRAY(struct footprint_range) ranges; // of large blocks and mappings
    ARRAY(uint64_t) addresses; // one from each stretch in which there has ever been a block
};

struct heap_footprint heap_stream_footprint(const struct heap_stream *stream);
void heap_footprint_free(struct heap_footprint *footprint);

// How many allocations the closed and flushed streams have written.
uint64_t heap_allocations_written(struct trace_writer *writer);
