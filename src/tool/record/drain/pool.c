#include "record/drain/pool.h"

#include "base/numbers.h"
#include "os/invariant.h"

enum {
    FIRST_PREPARE = 16, // chunks of each size
    PREPARE_STEP_BYTES = 2 << 20,
    // Between steps while no thread is busy. A short command would else spend more time on
    // touching the pool than on all its events.
    CALM_PREPARE_NS = 500 * NS_PER_MS,
    IDLE_LEASE_NS = 100 * NS_PER_MS,
    // A writer's swap is not atomic against other processors, so one that is under way can undo a
    // seal. It is a single instruction, and long over after this.
    SEAL_GRACE_NS = 10 * NS_PER_MS,
};

void chunk_release(struct chunk *chunk, struct shared *shared) {
    uint32_t generation = (union wire_lease){.generation = chunk->generation + 1}.generation;
    *chunk = (struct chunk){
        .place = chunk->place, .index = chunk->index, .generation = generation ? generation : 1};
    wire_reset_chunk(shared->memory, chunk->place, chunk->generation);
    shared_beat(shared);
}

static void prepare(struct pool *pool, uint32_t *prepared, uint32_t first, uint32_t count,
                    uint64_t more) {
    for (uint64_t goal = min_u64(*prepared + more, count); *prepared < goal; ++*prepared) {
        uint32_t index = first + *prepared;
        INVARIANT(index < WIRE_MAX_POOL_CHUNKS);
        pool->chunks[index] = (struct chunk){
            .place = wire_chunk(pool->shared->memory, &pool->shared->settings, 0, index),
            .index = index};
        chunk_release(&pool->chunks[index], pool->shared);
    }
}

static void prepare_both(struct pool *pool, uint64_t small, uint64_t large) {
    const struct wire_settings *settings = &pool->shared->settings;
    prepare(pool, &pool->prepared_small, 0, settings->small_count, small);
    prepare(pool, &pool->prepared_large, settings->small_count, settings->large_count, large);
}

void pool_init(struct pool *pool, struct shared *shared, bool expects_events) {
    *pool = (struct pool){.shared = shared, .is_used = expects_events};
    // A writer that does not wait must find all the room that the user asked for.
    uint32_t count = shared->settings.flags & WIRE_DROP_WHEN_FULL ? UINT32_MAX : FIRST_PREPARE;
    prepare_both(pool, count, count);
}

enum chunk_state chunk_look(struct chunk *chunk, uint32_t *slot) {
    INVARIANT(chunk->generation); // 0 marks a chunk that is not prepared
    // Pairs with the swap in the runtime's claim_in_class(). The word is all that it publishes.
    union wire_lease owner = {.word = __atomic_load_n(chunk->place.owner, __ATOMIC_ACQUIRE)};
    if (owner.generation != chunk->generation || owner.index > WIRE_SLOTS)
        return CHUNK_DAMAGED;
    chunk->lease = owner.number;
    *slot = owner.index - 1;
    return owner.index ? CHUNK_TAKEN : CHUNK_FREE;
}

static bool is_sealed_here(const struct chunk *chunk) {
    return chunk->sealed_ns && chunk->sealed_position == chunk->position;
}

bool chunk_seal_holds(const struct chunk *chunk, int64_t now_ns) {
    return !is_sealed_here(chunk) || now_ns - chunk->sealed_ns > SEAL_GRACE_NS;
}

static void seal_if_idle(struct pool *pool, struct chunk *chunk, int64_t now_ns) {
    if (now_ns - chunk->taken_ns < IDLE_LEASE_NS || is_sealed_here(chunk))
        return;
    INVARIANT(chunk->position < chunk->place.words);
    uint32_t index = chunk->place.first + chunk->position;
    uint64_t blank = wire_blank(chunk->generation, index);
    // Races with the writer for this blank: it finds the seal and moves on, or the swap fails.
    if (__atomic_compare_exchange_n(wire_word(pool->shared->memory, index), &blank,
                                    wire_seal(chunk->generation), false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED)) {
        chunk->sealed_position = chunk->position;
        chunk->sealed_ns = now_ns;
    }
}

struct survey {
    int64_t now_ns;
    bool (*taken)(void *context, uint32_t slot, struct chunk *chunk);
    void *context;
    uint32_t damaged;
};

// Returns how many are free.
static uint32_t survey_chunks(struct pool *pool, struct survey *survey, uint32_t first,
                              uint32_t count) {
    uint32_t free = 0, slot;
    for (struct chunk *chunk = pool->chunks + first; chunk < pool->chunks + first + count;
         chunk++) {
        enum chunk_state state = chunk_look(chunk, &slot);
        if (state == CHUNK_FREE) {
            free++;
        } else if (state == CHUNK_TAKEN && survey->taken(survey->context, slot, chunk)) {
            pool->is_used = true;
            if (!chunk->taken_ns)
                chunk->taken_ns = survey->now_ns;
            if (pool->is_short)
                seal_if_idle(pool, chunk, survey->now_ns);
        } else {
            survey->damaged++;
            chunk_release(chunk, pool->shared);
        }
    }
    return free;
}

uint32_t pool_survey(struct pool *pool, int64_t now_ns,
                     bool (*taken)(void *context, uint32_t slot, struct chunk *chunk),
                     void *context) {
    const struct wire_settings *settings = &pool->shared->settings;
    struct survey survey = {now_ns, taken, context, 0};
    uint32_t free_small = survey_chunks(pool, &survey, 0, pool->prepared_small);
    uint32_t free_large = survey_chunks(pool, &survey, settings->small_count, pool->prepared_large);
    pool->is_short = free_small * 2 < pool->prepared_small || free_large * 2 < pool->prepared_large;
    bool is_in_demand = pool->is_short || free_large < pool->prepared_large;
    if (pool->is_used && (is_in_demand || now_ns - pool->prepared_ns >= CALM_PREPARE_NS)) {
        pool->prepared_ns = now_ns;
        prepare_both(pool, PREPARE_STEP_BYTES / 4 / sizeof(uint64_t) / settings->small_words + 1,
                     PREPARE_STEP_BYTES / sizeof(uint64_t) / settings->large_words + 1);
    }
    return survey.damaged;
}
