// Reads a call's arguments and result from its registers and stack, and packs them.
// It keeps no state, so any thread and any signal handler may use it.
#pragma once

#include "hooks/calls/calls.h"

enum {
    PACKED_NUMBERS_BYTES = CALL_MAX_ARGUMENTS * 2 * CALL_MAX_NUMBER_BYTES,
    PACKED_STRINGS_BYTES = 2 * CALL_MAX_STRING_BYTES,
    PACKING_ROOM = 1280,
};

_Static_assert(PACKED_NUMBERS_BYTES + PACKED_STRINGS_BYTES <= PACKING_ROOM, "a call's values fit");

#pragma GCC visibility push(hidden)

// How many bytes at `address` are readable and not NUL, up to `most`. Not for the fast path.
size_t readable_length(uint64_t address, size_t most);

// `words` are those of a call, or the values of a mark.
static inline uint64_t planned_word(const void *words, struct value_plan plan) {
    return ((const uint64_t *)words)[plan.word];
}

struct string_room {
    size_t each, all;
};

// Packs at most `count` values, and returns the end of what it wrote. Not for the fast path.
uint8_t *pack_values(uint8_t *out, const void *words, const struct value_plan *plans, size_t count,
                     struct string_room room);

#pragma GCC visibility pop
