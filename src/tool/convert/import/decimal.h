// Numbers as files spell them. A double would lose the nanoseconds of a time since 1970.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Multiplies a decimal number, which may have an exponent, by 10 to the `scale`, and rounds it to
// the nearest whole. Sets `*is_rounded` if that changed it. False for anything else, or beyond
// 2^62.
bool decimal_parse(const char *text, size_t length, int scale, int64_t *value, bool *is_rounded);

// Room for any whole number that is an id.
struct plain_number {
    char text[48];
};

// Spells a whole number without point and exponent: "1.0" and "10e-1" give "1". False for anything
// else, or if it does not fit.
bool decimal_respell(const char *text, size_t length, struct plain_number *plain);

// For a line or a position in a list. False unless it is whole, from 0 and below 2^31.
bool decimal_parse_index(const char *text, size_t length, uint32_t *index);
