#include "record/drain/stream.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/call_records.h"
#include "record/drain/decoder.h"
#include "record/drain/gl_groups.h"
#include "record/drain/nesting.h"
#include "record/drain/records.h"

struct stream *stream_open(struct stream_context *context, uint32_t slot_index,
                           const struct wire_identity *identity) {
    struct shared *shared = context->shared;
    struct stream *stream = memory_zeroed(1, sizeof *stream);
    stream->context = context;
    stream->slot_index = slot_index;
    stream->slot = &shared->memory->slots[slot_index];
    stream->identity = *identity;
    for (uint32_t own = 0; own < 2; own++)
        stream->own_chunks[own] =
            (struct chunk){.place = wire_chunk(shared->memory, &shared->settings, slot_index,
                                               WIRE_OWN_CHUNK + own),
                           .index = WIRE_OWN_CHUNK + own,
                           .generation = 1};
    stream->ticks = min_u64(identity->start_ticks, clock_ticks(context->clock));
    stream->time_ns = max_i64(clock_ns_at(context->clock, stream->ticks), 0);
    int64_t image_ns = clock_ns_at(context->clock, identity->image.start_ticks);
    stream->task = images_bind(context->tasks, identity,
                               max_i64(min_i64(image_ns, stream->time_ns), 0), stream->time_ns);
    return stream;
}

bool stream_has_new_records(const struct stream *stream) {
    return !stream->watched ||
           __atomic_load_n(stream->watched, __ATOMIC_RELAXED) != stream->watched_blank ||
           __atomic_load_n(&stream->slot->current, __ATOMIC_RELAXED) != stream->current.word ||
           os_liveness_lock_is_cut(&stream->slot->liveness_lock);
}

void stream_begin_visit(struct stream *stream) {
    stream->is_over |= os_liveness_lock_is_cut(&stream->slot->liveness_lock);
    // Acquire: all that the thread wrote to earlier chunks is visible, and so are their owners.
    stream->current.word = __atomic_load_n(&stream->slot->current, __ATOMIC_ACQUIRE);
    stream->chunks.count = 0;
    for (struct chunk *own = stream->own_chunks; own < stream->own_chunks + 2; own++) {
        uint32_t slot;
        enum chunk_state state = chunk_look(own, &slot);
        if (state == CHUNK_TAKEN)
            ARRAY_PUSH(&stream->chunks, own);
        if (state == CHUNK_DAMAGED) {
            stream_count(stream, LOSS_OVERWRITTEN, 1);
            chunk_release(own, stream->context->shared);
        }
    }
}

uint64_t stream_unread_words_at_most(const struct stream *stream) {
    uint64_t words = 0;
    ARRAY_EACH (chunk, &stream->chunks)
        words += (*chunk)->place.words - (*chunk)->position;
    return words;
}

// Negative if the thread has left that chunk behind. Lease numbers wrap.
static int32_t distance_from(const struct chunk *chunk, uint32_t lease) {
    return (int32_t)((chunk->lease - lease) << 12) >> 12;
}

static int compare_leases(const void *left, const void *right) {
    return distance_from(*(struct chunk *const *)left, (*(struct chunk *const *)right)->lease);
}

static void read_chunk(struct stream *stream, struct chunk *chunk, bool is_final) {
    struct stream_context *context = stream->context;
    // The time is taken first: the seal must be seen after the grace, not before.
    bool seal_holds = !chunk->sealed_ns || chunk_seal_holds(chunk, clock_now_ns(context->clock));
    uint32_t start = chunk->position;
    enum decoder_stop stop = decoder_read(stream, chunk, is_final);
    INVARIANT(start <= chunk->position && chunk->position < chunk->place.words);
    stream->words_read += chunk->position - start;
    if (is_final || stop == DECODER_AT_END || (stop == DECODER_AT_SEAL && seal_holds)) {
        chunk_release(chunk, context->shared);
        if (chunk->index < WIRE_OWN_CHUNK)
            shared_wake(&stream->slot->waiting);
        stream->watched = &stream->slot->current;
        stream->watched_blank = stream->current.word;
    } else if (stop == DECODER_AT_BLANK) {
        stream->watched = wire_word(context->shared->memory, chunk->place.first + chunk->position);
        stream->watched_blank = wire_blank(chunk->generation, chunk->place.first + chunk->position);
    } else {
        stream->watched = NULL;
    }
}

// False if the program had overwritten the slot.
static bool repair_slot(struct stream *stream) {
    uint64_t signature = wire_signature(&stream->identity);
    if (__atomic_load_n(&stream->slot->signature, __ATOMIC_RELAXED) == signature)
        return true;
    stream->slot->signature = signature;
    stream->slot->gap = (union wire_gap){.serial = stream->last_gap.serial + 1}.word;
    stream->slot->vain_wait_ticks = stream->vain_wait_ticks;
    stream_count(stream, LOSS_OVERWRITTEN, 1);
    return false;
}

static void take_vain_waits(struct stream *stream) {
    // Acquire: the thread stored the end of its wait before the new total.
    uint64_t total = __atomic_load_n(&stream->slot->vain_wait_ticks, __ATOMIC_ACQUIRE);
    if (total == stream->vain_wait_ticks)
        return;
    const struct tick_clock *clock = stream->context->clock;
    uint64_t end_ticks = min_u64(stream->slot->vain_wait_end_ticks, clock_ticks(clock));
    records_add_stall(stream, clock_ns_at(clock, end_ticks), total - stream->vain_wait_ticks);
    stream->vain_wait_ticks = total;
}

void stream_take_track_counts(struct stream *stream) {
    if (!stream->track)
        return;
    struct zone_track_counts counts = zone_track_take_counts(stream->track);
    __atomic_fetch_add(&stream->context->zones, counts.zones, __ATOMIC_RELAXED);
    stream_count(stream, WIRE_CUT_TEXTS, counts.cut_texts);
}

void stream_read(struct stream *stream) {
    INVARIANT(stream->is_visited);
    bool is_intact = repair_slot(stream);
    decoder_begin_visit(stream);
    stream->words_read = 0;
    stream->watched = NULL;
    ARRAY_SORT(&stream->chunks, compare_leases);
    ARRAY_EACH (chunk, &stream->chunks) {
        int32_t distance = distance_from(*chunk, stream->current.number);
        if (distance <= 0 || stream->is_over)
            read_chunk(stream, *chunk, distance < 0 || stream->is_over);
    }
    shared_wake(&stream->slot->waiting);
    // A thread without a chunk may be counting drops.
    if (stream->current.index == WIRE_NO_CHUNK && stream->current.number)
        stream->watched = NULL;
    else if (!stream->chunks.count)
        stream->watched = &stream->slot->current, stream->watched_blank = stream->current.word;
    losses_take_drops(&stream->losses, stream->slot->dropped, 0, is_intact, stream->time_ns);
    take_vain_waits(stream);
    stream_take_track_counts(stream);
    decoder_end_visit(stream);
}

void stream_flush(struct stream *stream) {
    if (stream->track)
        zone_track_flush(stream->track);
    gl_groups_flush(stream);
    losses_write(&stream->losses, stream->context->writer, stream->task.thread);
}

void stream_write_open(const struct stream *stream, struct trace_writer *writer, int64_t end_ns) {
    lock_records_write_open(stream, writer, end_ns);
    blocking_records_write_open(stream, writer, end_ns);
}

static void close_last_gap(struct stream *stream) {
    uint64_t end_ticks[WIRE_GAP_TIMES];
    memcpy(end_ticks, stream->slot->gap_end_ticks, sizeof end_ticks);
    nesting_bridge_gap(stream, (union wire_gap){.word = stream->slot->gap}, end_ticks,
                       WIRE_GAP_TIMES, clock_now_ns(stream->context->clock));
}

void stream_close_zones(struct stream *stream, int64_t end_ns) {
    if (stream->track)
        zone_track_close(stream->track, end_ns);
    ARRAY_FREE(&stream->open);
    ARRAY_FREE(&stream->filtered);
}

void stream_close(struct stream *stream, bool lives_on) {
    struct stream_context *context = stream->context;
    close_last_gap(stream);
    // Without the kernel's word, a thread that has closed its zones is taken to end there.
    bool may_have_run_on = stream->open.count || call_records_are_open(stream) ||
                           stream->waits.lock.thread || stream->call.row.thread ||
                           stream->fiber_depth ||
                           stream->identity.tid == stream->identity.image.pid;
    int64_t latest_ns = stream->is_over ? stream->over_by_ns : clock_now_ns(context->clock);
    int64_t end_ns = may_have_run_on || lives_on ? latest_ns : stream->time_ns;
    if (!lives_on)
        end_ns = images_end_thread(context->tasks, stream->task, stream->time_ns, end_ns);
    call_records_close(stream, end_ns);
    gl_groups_close(stream, end_ns);
    stream_close_zones(stream, end_ns);
    lock_records_write_open(stream, context->writer, end_ns);
    blocking_records_write_open(stream, context->writer, end_ns);
    relay_close(stream, end_ns);
    losses_write(&stream->losses, context->writer, stream->task.thread);
    records_free(stream);
    ARRAY_FREE(&stream->chunks);
    free(stream);
}
