// A merge sort, as glibc has: rows that tie come in the same order as in `weft view`. wasi-libc's
// own sort is not stable, and several times as slow.
#include "base/memory.h"

struct sorting {
    size_t size;
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare; // has room for half of the items
};

static void sort(const struct sorting *sorting, char *items, size_t count) {
    if (count < 2)
        return;
    size_t size = sorting->size, half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    sort(sorting, items, half);
    sort(sorting, right, count - half);
    char *left = memcpy(sorting->spare, items, half * size), *left_end = left + half * size;
    for (; left < left_end && right < end; items += size) {
        char **next = sorting->compare(left, right, sorting->context) <= 0 ? &left : &right;
        memcpy(items, *next, size);
        *next += size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    struct sorting sorting = {size, compare, context, memory_resize(NULL, count / 2, size)};
    sort(&sorting, items, count);
    free(sorting.spare);
}

typedef int plain_comparison(const void *, const void *);

static int compare_plainly(const void *first, const void *second, void *compare) {
    return (*(plain_comparison **)compare)(first, second);
}

void qsort(void *items, size_t count, size_t size, plain_comparison *compare) {
    qsort_r(items, count, size, compare_plainly, &compare);
}
