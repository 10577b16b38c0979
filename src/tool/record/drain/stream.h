// One thread's events, on their way from its chunks to the trace.
//
// The drain's thread opens, flushes and closes streams. Only stream_read() runs on workers, each
// stream on one, while the drain's thread does nothing else. So a function that takes a stream may
// use all of it without a lock, but of the context only what says that it is safe.
#pragma once

#include "base/bytes.h"
#include "record/drain/blocking_records.h"
#include "record/drain/callers.h"
#include "record/drain/function_sites.h"
#include "record/drain/gpu_records.h"
#include "record/drain/heaps.h"
#include "record/drain/live_stacks.h"
#include "record/drain/lock_records.h"
#include "record/drain/losses.h"
#include "record/drain/pool.h"
#include "record/drain/relay.h"
#include "record/drain/sample_records.h"
#include "record/drain/site_table.h"
#include "record/tasks/images.h"
#include "trace/zone_writer.h"

// What all streams of a recording work with.
struct stream_context {
    struct shared *shared;
    struct tick_clock *clock; // it changes only between visits
    struct site_table sites;
    struct live_stacks stacks;
    struct function_sites functions;
    struct gpu_contexts gpu;
    struct heaps heaps;
    struct heap_pools pools;
    struct relay relay;
    struct callers callers;
    struct call_subjects subjects;
    pthread_mutex_t notes_lock;
    struct interner notes;
    struct trace_writer *writer;
    struct tasks *tasks;
    struct sampled_time *sampled; // NULL if nothing is sampled
    struct flight *flight;        // or NULL
    struct patcher *patcher;      // or NULL
    bool has_switches;            // the kernel's context switches are recorded
    uint64_t zones, stalled_ns;   // totals, added to atomically
};

enum { PARTIAL_TEXTS = 4 };

struct partial_text {
    uint32_t serial;
    struct bytes bytes;
};

// A function that must last some time to become a zone is `ZONE_PENDING` until that is known.
struct filtered_zone {
    enum { ZONE_SHOWN, ZONE_PENDING, ZONE_HIDDEN } state;
    uint32_t site;
    size_t functions; // that the filter has admitted by name, up to this zone
    int64_t start_ns;
};

struct stream {
    struct stream_context *context;
    uint32_t slot_index;
    struct wire_slot *slot;
    struct wire_identity identity;
    struct task_binding task;
    struct losses losses;

    // Chunks: stream.c
    struct chunk own_chunks[2];
    ARRAY(struct chunk *) chunks; // that it holds, as of this visit
    union wire_lease current;
    bool is_over;            // nothing more will be written
    int64_t over_by_ns;      // a time by which that was known
    const uint64_t *watched; // the next word, which holds `watched_blank` until a record comes
    uint64_t watched_blank;
    uint64_t vain_wait_ticks;
    uint64_t words_read; // in this visit

    // Time: decoder.c
    uint64_t ticks, latest_ticks; // of the last event; the most that an event can have
    int64_t time_ns;

    // Zones: nesting.c
    struct zone_track *track;             // NULL until its first zone
    ARRAY(uint32_t) open;                 // the wire sites of its open zones
    uint64_t too_deep;                    // open zones beyond those
    ARRAY(struct filtered_zone) filtered; // beside `open`, while functions are filtered
    uint64_t cut_short; // marked zones that a function's exit has ended ahead of their own ends
    union wire_gap last_gap;

    // Longer records: records.c
    struct partial_text *texts; // PARTIAL_TEXTS, or NULL
    struct thread_stacks stacks;
    uint32_t message_stack;  // for its next message
    struct heap_queue *heap; // or NULL

    struct timer_samples samples;   // sample_records.c
    struct open_waits waits;        // lock_records.c
    struct open_blocking_call call; // blocking_records.c
    struct thread_calls *calls;     // or NULL
    struct gl_groups *groups;       // or NULL

    // relay.c
    struct relay_queue *relayed; // or NULL
    uint32_t fiber_depth;        // while it is not 0, the thread's zones are a fiber's
    bool may_be_in_fiber;        // a change of fiber was dropped, and none has come since

    // For drain.c
    bool is_visited, is_hot;
    size_t buffered_bytes;
};

struct stream *stream_open(struct stream_context *context, uint32_t slot_index,
                           const struct wire_identity *identity);
// Cheap, for the many threads that are idle.
bool stream_has_new_records(const struct stream *stream);

// A visit: begin it, add the pool's chunks that the thread holds to `chunks`, and read.
// In that order, every chunk that the thread has left behind is among them.
void stream_begin_visit(struct stream *stream);
uint64_t stream_unread_words_at_most(const struct stream *stream);
void stream_read(struct stream *stream);

void stream_flush(struct stream *stream);
// Gives the waits that are under way to another writer, as unfinished.
void stream_write_open(const struct stream *stream, struct trace_writer *writer, int64_t end_ns);
// Follows the visit after which `is_over` is set, and frees the stream. Ends the thread unless it
// `lives_on`.
void stream_close(struct stream *stream, bool lives_on);

// These two serve fibers too, as does stream_flush().
void stream_take_track_counts(struct stream *stream);
void stream_close_zones(struct stream *stream, int64_t end_ns);

static inline void stream_count(struct stream *stream, unsigned loss, uint64_t count) {
    losses_add(&stream->losses, loss, count, stream->time_ns);
}
