// The scan of a table whose rows are computed as a whole, into an array.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The state of a `struct table_scanner` whose `next` and `close` are the two functions below. If
// `takes_rows`, closing frees the array's items.
#define LIST_SCAN_OPEN(array, takes_rows)                                                          \
    list_scan_open((array)->items, (array)->count, sizeof *(array)->items, takes_rows)

void *list_scan_open(void *rows, size_t count, size_t row_size, bool takes_rows);
const void *list_scan_next(void *state);
void list_scan_close(void *state);
