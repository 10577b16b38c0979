// With TRACY_ON_DEMAND, Tracy 0.14's handle of a zone has two words in place of one, under the same
// function names. This tells the two forms apart by their arguments. Every system has this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The first word of the handle of a zone that is recorded.
#define ACTIVE_ZONE (UINT64_C(1) << 32)
// A second word that no text's address, colour or likely value equals.
#define SECOND_WORD UINT64_C(0xa7e1c0ded5ec0bd1)

// It is returned in two registers, of which a caller that expects one word ignores the second.
typedef struct {
    uint64_t first, second;
} returned_handle;

// Of a function that returns a handle.
static inline const uint64_t *arguments_of_begin(const uint64_t *words) {
    return words;
}

static inline returned_handle return_handle(const uint64_t *words, bool is_active) {
    (void)words;
    return (returned_handle){is_active ? ACTIVE_ZONE : 0, SECOND_WORD};
}

static inline bool handle_is_active(uint64_t first_argument) {
    return first_argument >> 32;
}

static inline const uint64_t *arguments_after_handle(const uint64_t *words) {
    return words + 1 + (words[1] == SECOND_WORD);
}
