#include "tables/list_scan.h"

#include "base/memory.h"

#include <stdlib.h>

struct list_scan {
    char *rows;
    size_t count, row_size, next;
    bool owns_rows;
};

void *list_scan_open(void *rows, size_t count, size_t row_size, bool takes_rows) {
    struct list_scan *scan = memory_zeroed(1, sizeof *scan);
    *scan = (struct list_scan){rows, count, row_size, 0, takes_rows};
    return scan;
}

const void *list_scan_next(void *state) {
    struct list_scan *scan = state;
    return scan->next < scan->count ? scan->rows + scan->next++ * scan->row_size : NULL;
}

void list_scan_close(void *state) {
    struct list_scan *scan = state;
    if (scan->owns_rows)
        free(scan->rows);
    free(scan);
}
