// The one binary search. Unlike bsearch() it inlines its test, and needs no libc.
#pragma once

#include <stddef.h>

// From `from` up to `to`, the first index at which `is_before`, an expression in
// `index`, is false, or else `to`. It must be true up to some index, and false from there on.
// NOLINTBEGIN(bugprone-macro-parentheses): `index` is a name that the macro declares
#define PARTITION_POINT(index, from, to, is_before)                                                \
    __extension__({                                                                                \
        size_t low_ = (from);                                                                      \
        for (size_t high_ = (to); low_ < high_;) {                                                 \
            size_t index = low_ + (high_ - low_) / 2;                                              \
            if (is_before)                                                                         \
                low_ = index + 1;                                                                  \
            else                                                                                   \
                high_ = index;                                                                     \
        }                                                                                          \
        low_;                                                                                      \
    })
// NOLINTEND(bugprone-macro-parentheses)
