#include "record/drain/slots.h"

#include "base/numbers.h"
#include "record/sampling/sampler.h"

struct new_slot {
    uint32_t slot;
    struct wire_identity identity;
};

typedef ARRAY(struct new_slot) new_slots;

static uint64_t bit_of(uint32_t slot) {
    return UINT64_C(1) << slot % 64;
}

bool slots_is_taken(const struct slots *slots, uint32_t slot) {
    const uint64_t *taken = &slots->context->shared->memory->taken_slots[slot / 64];
    return __atomic_load_n(taken, __ATOMIC_RELAXED) & bit_of(slot);
}

static void free_slot(struct slots *slots, uint32_t index) {
    struct wire_memory *memory = slots->context->shared->memory;
    memset(&memory->slots[index], 0, offsetof(struct wire_slot, own_chunks));
    slots->known[index / 64] &= ~bit_of(index);
    slots->by_slot[index] = NULL;
    // Release: the next thread finds the slot clear.
    __atomic_fetch_and(&memory->taken_slots[index / 64], ~bit_of(index), __ATOMIC_RELEASE);
}

// False if the slot has been overwritten.
static bool look_at(struct slots *slots, uint32_t index, new_slots *found) {
    struct wire_slot *slot = &slots->context->shared->memory->slots[index];
    bool is_dead = os_liveness_lock_is_cut(&slot->liveness_lock);
    // Acquire: the thread filled in the identity before it signed the slot.
    uint64_t signature = __atomic_load_n(&slot->signature, __ATOMIC_ACQUIRE);
    struct new_slot new_slot = {index, slot->identity};
    if (signature == wire_signature(&new_slot.identity)) {
        ARRAY_PUSH(found, new_slot);
        return true;
    }
    // A thread may be setting the slot up, or was killed while it did.
    if (signature || is_dead)
        free_slot(slots, index);
    return !signature;
}

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const struct new_slot *)left)->identity.start_ticks,
                   ((const struct new_slot *)right)->identity.start_ticks);
}

static void open_streams(struct slots *slots, new_slots *found) {
    // The kernel's records of those threads come first, so that both mean the same by a tid.
    if (found->count && slots->sampler)
        sampler_catch_up(slots->sampler);
    ARRAY_EACH (new_slot, found) {
        INVARIANT(!slots->by_slot[new_slot->slot]);
        struct stream *stream = stream_open(slots->context, new_slot->slot, &new_slot->identity);
        slots->known[new_slot->slot / 64] |= bit_of(new_slot->slot);
        slots->by_slot[new_slot->slot] = stream;
        ARRAY_PUSH(&slots->streams, stream);
    }
}

static uint32_t find_new_slots(struct slots *slots, new_slots *found) {
    uint32_t damage = 0;
    for (uint32_t group = 0; group < wire_slot_count(&slots->context->shared->settings) / 64;
         group++) {
        uint64_t *shared_bits = &slots->context->shared->memory->taken_slots[group];
        uint64_t taken = __atomic_load_n(shared_bits, __ATOMIC_ACQUIRE),
                 known = slots->known[group];
        if (known & ~taken) {
            __atomic_fetch_or(shared_bits, known, __ATOMIC_RELAXED);
            damage++;
        }
        for (uint64_t fresh = taken & ~known; fresh; fresh &= fresh - 1)
            damage += !look_at(slots, group * 64 + (uint32_t)__builtin_ctzll(fresh), found);
    }
    return damage;
}

uint32_t slots_discover(struct slots *slots) {
    // The scan is no snapshot: it may see a child and miss the parent that came just before. A
    // second scan sees all that came before the first one's finds.
    new_slots found = {0};
    uint32_t damage = find_new_slots(slots, &found);
    if (found.count) {
        uint64_t until_ticks = clock_ticks(slots->context->clock);
        found.count = 0;
        damage += find_new_slots(slots, &found);
        ARRAY_SORT(&found, compare_starts);
        while (found.count > 1 && ARRAY_LAST(&found)->identity.start_ticks > until_ticks)
            found.count--;
    }
    open_streams(slots, &found);
    ARRAY_FREE(&found);
    return damage;
}

void slots_retire(struct slots *slots) {
    size_t kept = 0;
    bool caught_up = !slots->sampler;
    ARRAY_EACH (entry, &slots->streams) {
        struct stream *stream = *entry;
        if (!stream->is_over || !stream->is_visited) {
            slots->streams.items[kept++] = stream;
            continue;
        }
        // The kernel knows when the zones that are still open were cut short.
        if (!caught_up && (stream->open.count || stream->fiber_depth)) {
            sampler_catch_up(slots->sampler);
            caught_up = true;
        }
        uint32_t index = stream->slot_index;
        INVARIANT(slots->by_slot[index] == stream && !stream->is_hot);
        stream_close(stream, false);
        free_slot(slots, index);
    }
    slots->streams.count = kept;
    // A few may be taken by threads that are not done setting them up, or never will be.
    __atomic_store_n(&slots->context->shared->memory->out_of_slots,
                     kept > wire_slot_count(&slots->context->shared->settings) - 64,
                     __ATOMIC_RELAXED);
}

void slots_close_all(struct slots *slots) {
    ARRAY_EACH (stream, &slots->streams)
        stream_close(*stream, !os_liveness_lock_is_cut(&(*stream)->slot->liveness_lock) &&
                                  !images_is_gone(slots->context->tasks, (*stream)->task));
    ARRAY_FREE(&slots->streams);
}
