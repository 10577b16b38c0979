// A growable array: `ARRAY(struct row) rows = {0};`. Growth moves the items. The macros evaluate
// `array` more than once. It owns its buffer, but nothing that the items point to. Like all
// containers here it has no lock: threads may share it only to read.
#pragma once

#include "search/partition_point.h"

#include "os/invariant.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_RESERVE(array, total)                                                                \
    ((size_t)(total) > (array)->capacity                                                           \
         ? (void)((array)->items = array_grow((array)->items, &(array)->capacity, (total),         \
                                              sizeof *(array)->items))                             \
         : (void)0)

// The value must not point into the array.
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),     \
     (void)(array)->count++)

// Lengthens the array with zeroed items until it has at least `total`.
#define ARRAY_EXTEND(array, total)                                                                 \
    (ARRAY_RESERVE(array, total),                                                                  \
     array_zero_up_to((array)->items, &(array)->count, (total), sizeof *(array)->items))

#define ARRAY_REMOVE_FIRST(array, removed)                                                         \
    (INVARIANT((size_t)(removed) <= (array)->count),                                               \
     (removed) ? (void)memmove((array)->items, (array)->items + (removed),                         \
                               ((array)->count -= (removed)) * sizeof *(array)->items)             \
               : (void)0)

#define ARRAY_LAST(array) (INVARIANT((array)->count), &(array)->items[(array)->count - 1])

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name that the macro declares
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         item && item < (array)->items + (array)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

// `compare` gets the context as its third argument.
#define ARRAY_SORT_WITH(array, compare, context)                                                   \
    ((array)->count > 1                                                                            \
         ? qsort_r((array)->items, (array)->count, sizeof *(array)->items, compare, context)       \
         : (void)0)

#define ARRAY_FREE(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

void *array_grow(void *items, size_t *capacity, size_t total, size_t item_size)
    __attribute__((returns_nonnull));
void array_zero_up_to(void *items, size_t *count, size_t total, size_t item_size);
