// Times as files spell them. A double would lose the nanoseconds of a time since 1970.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Multiplies a decimal number, which may have an exponent, by 10 to the `scale`, and rounds it to
// the nearest whole. Sets `*is_rounded` if that changed it. False for anything else, or beyond
// 2^62.
bool decimal_parse(const char *text, size_t length, int scale, int64_t *value, bool *is_rounded);
