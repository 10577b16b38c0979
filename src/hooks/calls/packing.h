// Reads a call's arguments and result from its registers and stack, and packs them.
#pragma once

#include "hooks/calls/calls.h"

enum {
    PACKED_NUMBERS_BYTES = CALL_MAX_ARGUMENTS * 2 * CALL_MAX_NUMBER_BYTES,
    PACKED_STRINGS_BYTES = 2 * CALL_MAX_STRING_BYTES,
};

// How many bytes at `address` are readable and not NUL, up to `most`. Not for the fast path.
__attribute__((visibility("hidden"))) size_t readable_length(uint64_t address, size_t most);
// Takes from the `*room` that a call's strings share. A negative length means up to the NUL.
__attribute__((visibility("hidden"))) uint8_t *pack_string(size_t *room, uint8_t *out,
                                                           uint64_t address, int64_t length);

// A register's bits beyond the type's are undefined.
static inline uint64_t narrowed(char type, uint64_t bits) {
    switch (type) {
    case CALL_BOOL:
    case CALL_UINT8:
        return (uint8_t)bits;
    case CALL_UINT16:
        return (uint16_t)bits;
    case CALL_INT8:
        return (uint64_t)(int8_t)bits;
    case CALL_INT16:
        return (uint64_t)(int16_t)bits;
    case CALL_INT:
        return (uint64_t)(int32_t)bits;
    case CALL_LONG:
    case CALL_SIZE:
    case CALL_POINTER:
    case CALL_DOUBLE:
        return bits;
    default:
        return (uint32_t)bits;
    }
}

static inline uint8_t *pack_scalar(uint8_t *out, char type, uint64_t bits) {
    bits = narrowed(type, bits);
    return call_pack_number(out, call_type_is_signed(type) ? bits << 1 ^ -(bits >> 63) : bits);
}

static inline bool is_real(char type) {
    return type == CALL_FLOAT || type == CALL_DOUBLE;
}

// `string_room` is NULL if there are no strings. Returns the end of what it wrote.
static inline uint8_t *pack_arguments(uint8_t *out, const struct arch_call *call, const char *types,
                                      size_t *string_room) {
    size_t integers = 0, reals = 0, stacked = 0;
    for (uint64_t previous = 0; *types; types++) {
        uint64_t bits = is_real(*types) && reals < ARCH_REAL_ARGUMENTS ? call->reals[reals++]
                        : !is_real(*types) && integers < ARCH_INTEGER_ARGUMENTS
                            ? call->integers[integers++]
                            : call->stack[stacked++];
        if (string_room && call_type_is_string(*types))
            out =
                pack_string(string_room, out, bits, *types == CALL_STRING ? -1 : (int32_t)previous);
        else
            out = pack_scalar(out, *types, bits);
        previous = bits;
    }
    return out;
}

static inline uint8_t *pack_result(uint8_t *out, const struct arch_call *call, char type,
                                   size_t *string_room) {
    if (string_room && call_type_is_string(type))
        return pack_string(string_room, out, call->result, -1);
    return type == CALL_VOID
               ? out
               : pack_scalar(out, type, is_real(type) ? call->reals[0] : call->result);
}
