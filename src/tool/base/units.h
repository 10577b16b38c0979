// Times, sizes and counts as people type and read them.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Returned by value, so that `printf("%s", format_duration(ns).text)` needs no buffer.
struct quantity {
    char text[32];
};

struct quantity format_duration(int64_t ns);  // "512 ns", "1.25 ms", "83.1 s"
struct quantity format_size(uint64_t bytes);  // "512 B", "1.25 MiB"
struct quantity format_count(uint64_t count); // "1,234,567"
struct quantity format_real(double real);     // with as few digits as give it back

// A number and one of ns, us, ms, s, m or min, h, d. Only 0 may go without a unit.
bool parse_duration(const char *text, int64_t *ns, struct error *error);
// A number of bytes, or of k, m or g (powers of 1024; any case; B or iB may follow).
bool parse_size(const char *text, uint64_t *bytes, struct error *error);
bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                   struct error *error);

// The `choices` below, written in place.
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
// One of several words: `choices` ends with NULL.
bool parse_choice(const char *value, const char *const *choices, int *index, struct error *error);
