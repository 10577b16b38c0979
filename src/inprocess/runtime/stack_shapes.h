// Recognises a stack without unwinding it.
//
// A stack's shape is where its return addresses lie. The stack pointer nearly always tells the
// shape, and then the stack's hash follows from loads that do not wait for each other. Each return
// address fixes the size of its frame, and so the place of the next: a wrong shape gives a hash
// that no stack has. Only alloca breaks that chain, where stale words would have to match from
// there on.
#pragma once

#include "runtime/live_walk.h"
#include "wire/words.h"

enum { SHAPE_FRAMES = 115, SHAPE_SETS = 256, SHAPE_WAYS = 2 };

struct stack_shape {
    uint64_t ip, sp; // where it starts
    uint64_t hash;
    uint16_t depth;
    uint16_t words[SHAPE_FRAMES]; // from `sp` up to each frame's, outermost first
};

// Zero-initialised it is empty.
struct stack_shapes {
    struct stack_shape sets[SHAPE_SETS][SHAPE_WAYS];
    uint32_t learnt;
};

// A stack's hash is a seed plus, for each frame, its return address times the multiplier of its
// depth and its stack pointer scrambled. A shape fixes the last terms, so it has their sum.
static uint64_t multipliers[WIRE_MAX_FRAMES];

static inline uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 32;
}

// Threads may do this at once, as they write the same values.
static inline void prepare_multipliers(void) {
    // The last is stored last, so whoever sees it sees them all.
    if (!__atomic_load_n(&multipliers[WIRE_MAX_FRAMES - 1], __ATOMIC_ACQUIRE))
        for (uint64_t i = 0; i < WIRE_MAX_FRAMES; i++)
            __atomic_store_n(&multipliers[i], scramble(~i) | 1, __ATOMIC_RELEASE);
}

static inline uint64_t frame_hash(const struct live_frame *frame, uint32_t depth) {
    return frame->ip * multipliers[depth] + scramble(frame->sp);
}

static inline struct stack_shape *shapes_at(struct stack_shapes *shapes, uint64_t sp) {
    return shapes->sets[sp / 16 % SHAPE_SETS];
}

static inline bool shape_fits(const struct stack_shape *shape, const struct arch_registers *origin,
                              const struct window *window) {
    return shape->sp == origin->sp && shape->ip == origin->ip &&
           shape->sp + shape->words[0] * sizeof(uint64_t) <= window->high;
}

// Of the calling thread's stack, if it has that shape. The shape must fit.
static inline uint64_t shape_hash(const struct stack_shape *shape, uint64_t seed) {
    const uint64_t *below = (const uint64_t *)shape->sp - 1;
    uint64_t hash = seed + shape->hash;
#pragma GCC unroll 4
    for (size_t i = 0; i < shape->depth; i++)
        hash += arch_return_address(below[shape->words[i]]) * multipliers[i];
    return hash;
}

// `frames` lie above `origin` on one stack, outermost first.
static inline void shapes_learn(struct stack_shapes *shapes, const struct arch_registers *origin,
                                const struct live_frame *frames, uint32_t depth) {
    uint64_t sp = origin->sp;
    if (!depth || depth > SHAPE_FRAMES || (frames->sp - sp) / sizeof sp > UINT16_MAX)
        return;
    struct stack_shape *set = shapes_at(shapes, sp);
    struct stack_shape *shape = &set[set->sp == sp && (set[1].sp != sp || ++shapes->learnt % 2)];
    // A signal handler may leave by longjmp at any point.
    shape->sp = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    shape->ip = origin->ip;
    shape->depth = (uint16_t)depth;
    shape->hash = 0;
    for (uint32_t i = 0; i < depth; i++) {
        shape->words[i] = (uint16_t)((frames[i].sp - sp) / sizeof sp);
        shape->hash += scramble(frames[i].sp);
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    shape->sp = sp;
}
