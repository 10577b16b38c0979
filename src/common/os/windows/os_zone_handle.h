// With TRACY_ON_DEMAND, Tracy 0.14's handle of a zone has two words in place of one, under the same
// function names. This tells the two forms apart by their arguments. Every system has this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The first word of the handle of a zone that is recorded.
#define ACTIVE_ZONE (UINT64_C(1) << 32)

// Two words are passed by their address, and returned through one ahead of the arguments.
typedef uint64_t returned_handle;

// The second argument is then the address of a place, and otherwise a flag or a depth.
static inline bool returns_two_words(const uint64_t *words) {
    return words[1] >> 16 && words[1] != UINT32_MAX && (int64_t)words[1] > 0;
}

// Of a function that returns a handle.
static inline const uint64_t *arguments_of_begin(const uint64_t *words) {
    return words + returns_two_words(words);
}

static inline returned_handle return_handle(const uint64_t *words, bool is_active) {
    if (!returns_two_words(words))
        return is_active ? ACTIVE_ZONE : 0;
    *(uint64_t *)words[0] = is_active ? ACTIVE_ZONE : 0;
    return words[0];
}

static inline bool handle_is_active(uint64_t first_argument) {
    return (first_argument & ~ACTIVE_ZONE ? *(const uint64_t *)first_argument : first_argument) >>
           32;
}

static inline const uint64_t *arguments_after_handle(const uint64_t *words) {
    return words + 1;
}
