// The arguments and results of library calls, as the hooks pack them and as traces keep them.
//
// A signature is "RESULT,ARGUMENT,...". Each item is the letter of its type, for an enum or a mask
// the name of its group, and then a space and its name if it has one: "v,ePrimitiveType mode,i".
// In place of a group, "@16" takes the member at that offset of what the argument points to, and
// "&24" one more of the same argument.
// Packed values hold no NUL, so they can be stored as a text. Code inside the program uses this
// header, so it needs nothing but itself.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum call_type {
    CALL_VOID = 'v',
    CALL_BOOL = 'b',
    CALL_INT8 = 'c',
    CALL_UINT8 = 'C',
    CALL_INT16 = 'h',
    CALL_UINT16 = 'H',
    CALL_INT = 'i',
    CALL_UINT = 'u',
    CALL_LONG = 'l',
    CALL_SIZE = 'z',
    CALL_HEX = 'x',
    CALL_OCTAL = 'o',
    CALL_ENUM = 'e',
    CALL_MASK = 'm',
    CALL_POINTER = 'p',
    CALL_FLOAT = 'f',
    CALL_DOUBLE = 'd',
    CALL_STRING = 's',
    CALL_COUNTED_STRING = 't', // the argument before it is its length, or negative
};

enum {
    CALL_MAX_ARGUMENTS = 24,
    CALL_MAX_NUMBER_BYTES = 10,
    CALL_MAX_STRING_BYTES = 256,
    CALL_MAX_MARK_TEXT_BYTES = 1024, // in all the strings of a USDT probe
};

// A string is one of these as a number, and then its address or its length and bytes.
enum call_string { CALL_STRING_UNREAD, CALL_STRING_WHOLE, CALL_STRING_CUT };

static inline bool call_type_is_signed(char type) {
    return type == CALL_INT8 || type == CALL_INT16 || type == CALL_INT || type == CALL_LONG;
}

static inline bool call_type_is_real(char type) {
    return type == CALL_FLOAT || type == CALL_DOUBLE;
}

static inline bool call_type_is_string(char type) {
    return type == CALL_STRING || type == CALL_COUNTED_STRING;
}

// Swaps the bytes of a float, to pack it and to unpack it. The usual ones end in zeroes.
static inline uint32_t call_turn_float(uint64_t bits) {
    return __builtin_bswap32((uint32_t)bits);
}

// `value` has fewer than 7 * `bytes` bits. Writes 8 bytes.
static inline uint8_t *call_pack_in(unsigned bytes, uint8_t *out, uint64_t value) {
    if (bytes > 4)
        value = (value & 0xfffffff) | value >> 28 << 32;
    value = (value & 0x3fff00003fff) | (value & 0xfffc0000fffc000) << 2;
    value += value & 0x3f803f803f803f80;
    uint64_t one = UINT64_C(1) << 8 * (bytes - 1);
    value += (0x8080808080808080 & (one - 1)) + one;
    __builtin_memcpy(out, &value, sizeof value);
    return out + bytes;
}

// Seven bits a byte, the lowest first, and the last byte one higher. Signed values are zigzag
// coded before, and floating-point ones are their bits. Needs room for CALL_MAX_NUMBER_BYTES.
__attribute__((always_inline)) static inline uint8_t *call_pack_number(uint8_t *out,
                                                                       uint64_t value) {
    if (value < 0x7f) {
        *out = (uint8_t)(value + 1);
        return out + 1;
    }
    // Enums, floats and pointers get fixed lengths, since finding the shortest costs the most.
    if (!(value >> 20))
        return call_pack_in(3, out, value);
    if (!(value >> 34))
        return call_pack_in(5, out, value);
    if (!(value >> 48))
        return call_pack_in(7, out, value);
    for (; value >= 0x7f; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)(value + 1);
    return out;
}

// False at the end of the text.
static inline bool call_unpack_number(const char **packed, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; **packed; shift += 7) {
        uint8_t byte = (uint8_t) * (*packed)++;
        *value |= shift < 64 ? (uint64_t)(byte & 0x80 ? byte & 0x7f : byte - 1) << shift : 0;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}
