// Reads a call's arguments and result from its registers and stack, and packs them.
// It keeps no state, so any thread and any signal handler may use it.
#pragma once

#include "hooks/calls/calls.h"

enum {
    MOST_PLANS = CALL_MAX_ARGUMENTS + 2,
    PACKED_NUMBERS_BYTES = CALL_MAX_ARGUMENTS * 2 * CALL_MAX_NUMBER_BYTES,
    PACKED_STRINGS_BYTES = 2 * CALL_MAX_STRING_BYTES,
};

#pragma GCC visibility push(hidden)

// How many bytes at `address` are readable and not NUL, up to `most`. Not for the fast path.
size_t readable_length(uint64_t address, size_t most);
// Writes a plan for each item of a signature, and one to end them. Returns how many that is.
size_t plan_values(const char *signature, struct value_plan plans[static MOST_PLANS]);

static inline uint64_t planned_word(const struct arch_call *call, struct value_plan plan) {
    return ((const uint64_t *)call)[plan.word];
}

__attribute__((always_inline)) static inline uint8_t *
pack_scalar(uint8_t *out, const struct arch_call *call, struct value_plan plan) {
    if (plan.type == CALL_FLOAT)
        return call_pack_number(out, call_turn_float(planned_word(call, plan)));
    uint64_t top = planned_word(call, plan) << plan.unused_bits, bits = top >> plan.unused_bits;
    if (plan.is_signed)
        bits = (uint64_t)((int64_t)top >> plan.unused_bits) << 1 ^ -(top >> 63);
    return call_pack_number(out, bits);
}

// Packs at most `count` values, of which the strings share `room` bytes. Returns the end of what
// it wrote. Not for the fast path.
uint8_t *pack_values(uint8_t *out, const struct arch_call *call, const struct value_plan *plans,
                     size_t count, size_t room);

#pragma GCC visibility pop
