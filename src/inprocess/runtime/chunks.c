#include "runtime/chunks.h"

enum size_class { OWN, SMALL, LARGE, SIZE_CLASSES };

// A thread is given a chunk that should last about this long at its present rate.
enum { WANTED_LEASE_MS = 10 };

static struct wire_chunk chunk_of(const struct writer *writer, uint32_t index) {
    return wire_chunk(writer->recording->memory, &writer->recording->settings, writer->slot_index,
                      index);
}

static uint64_t owner_word(const struct writer *writer, union wire_lease lease) {
    INVARIANT(writer->slot_index < WIRE_SLOTS && lease.generation);
    lease.index = writer->slot_index + 1;
    return lease.word;
}

// How far the thread is known to have come in that chunk.
static uint32_t hinted_position(const struct writer *writer, union wire_lease lease,
                                struct wire_chunk chunk) {
    uint64_t distance = __atomic_load_n(&writer->fast.next, __ATOMIC_RELAXED) -
                        wire_blank(lease.generation, chunk.first);
    return distance / WIRE_BLANK_STEP < chunk.words ? (uint32_t)distance / WIRE_BLANK_STEP : 0;
}

// 0 if the chunk is full, sealed, or no longer this thread's.
static uint64_t first_blank(const struct writer *writer, union wire_lease lease) {
    struct wire_chunk chunk = chunk_of(writer, lease.index);
    if (!chunk.owner)
        return 0;
    for (uint32_t at = hinted_position(writer, lease, chunk); at < chunk.words; at++) {
        uint64_t word = __atomic_load_n(wire_word(writer->recording->memory, chunk.first + at),
                                        __ATOMIC_ACQUIRE);
        if (word == wire_blank(lease.generation, chunk.first + at))
            return word;
        // A seal, or the blank of a later generation that has replaced it.
        if (wire_tag(word) == WIRE_TAG_CONTROL)
            break;
    }
    return 0;
}

static enum size_class wanted_class(const struct writer *writer, union wire_lease last) {
    struct wire_chunk chunk = chunk_of(writer, last.index);
    if (!chunk.owner)
        return writer->lease_ticks ? LARGE : OWN;
    uint64_t wanted_words = (uint64_t)hinted_position(writer, last, chunk) * WANTED_LEASE_MS *
                            writer->recording->settings.ticks_per_ms /
                            ((core_ticks() - writer->lease_ticks) | 1);
    if (wanted_words <= WIRE_OWN_CHUNK_WORDS)
        return OWN;
    bool was_own = last.index >= WIRE_OWN_CHUNK;
    return was_own || wanted_words <= 2 * writer->recording->settings.small_words ? SMALL : LARGE;
}

// Lowest first: those are warm in the cache, and the rest of the pool is never touched.
static bool claim_in_class(struct writer *writer, enum size_class class, union wire_lease *lease) {
    const struct wire_settings *settings = &writer->recording->settings;
    uint32_t first = class == OWN ? WIRE_OWN_CHUNK : class == SMALL ? 0 : settings->small_count;
    uint32_t count = class == OWN     ? 2
                     : class == SMALL ? settings->small_count
                                      : settings->large_count;
    uint64_t *owners = chunk_of(writer, first).owner;
    for (uint32_t i = 0; i < count; i++) {
        union wire_lease owner = {.word = __atomic_load_n(&owners[i], __ATOMIC_RELAXED)};
        if (owner.index || !owner.generation)
            continue;
        *lease =
            (union wire_lease){{first + i, __atomic_add_fetch(&writer->leases, 1, __ATOMIC_RELAXED),
                                owner.generation}};
        // Acquire: the recorder made the chunk blank before it freed it.
        if (!__atomic_compare_exchange_n(&owners[i], &owner.word, owner_word(writer, *lease), false,
                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            continue;
        if (class != OWN && i % 16 == 7)
            wire_ring_doorbell(writer->recording->memory);
        return true;
    }
    return false;
}

static bool claim(struct writer *writer, enum size_class wanted, union wire_lease *lease) {
    static const enum size_class preferences[SIZE_CLASSES][SIZE_CLASSES] = {
        [OWN] = {OWN, SMALL, LARGE}, [SMALL] = {SMALL, OWN, LARGE}, [LARGE] = {LARGE, SMALL, OWN}};
    for (int i = 0; i < SIZE_CLASSES; i++)
        if (claim_in_class(writer, preferences[wanted][i], lease))
            return true;
    return false;
}

// Tells the recorder that every lease numbered before `next` is finished. If a handler got there
// first, the chunk of `next` stays empty, and the recorder frees it in its turn.
static void move_on(struct writer *writer, union wire_lease last, union wire_lease next) {
    INVARIANT(next.index == WIRE_NO_CHUNK || next.generation);
    arch_local_swap(&writer->slot->current, last.word, next.word);
}

// While a thread drops events, looking through the pool for each would cost more than recording.
static bool may_find_room(struct writer *writer, union wire_lease last) {
    // Acquire: the chunks that the recorder freed before this beat are seen to be free.
    uint32_t heartbeat = __atomic_load_n(&writer->recording->memory->heartbeat, __ATOMIC_ACQUIRE);
    bool has_changed =
        last.index != WIRE_NO_CHUNK || heartbeat != writer->full_at || !writer->leases;
    writer->full_at = heartbeat;
    return has_changed;
}

uint64_t chunks_next_blank(struct writer *writer, struct waiting *waiting) {
    for (;;) {
        union wire_lease last = {.word = __atomic_load_n(&writer->slot->current, __ATOMIC_RELAXED)};
        uint64_t blank = first_blank(writer, last);
        if (blank)
            return blank;
        if (core_recorder_is_gone(writer->recording))
            return 0;
        union wire_lease next;
        if ((may_find_room(writer, last) || waiting->announced) &&
            claim(writer, wanted_class(writer, last), &next)) {
            writer->lease_ticks = core_ticks();
            move_on(writer, last, next);
        } else if (last.index != WIRE_NO_CHUNK || last.number != (writer->leases & 0xfffff)) {
            uint32_t number = __atomic_add_fetch(&writer->leases, 1, __ATOMIC_RELAXED);
            move_on(writer, last, (union wire_lease){{WIRE_NO_CHUNK, number, 0}});
        } else if (!waiting_pause(writer->recording, waiting)) {
            return 0;
        }
    }
}
