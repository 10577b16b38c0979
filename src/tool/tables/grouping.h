// Sums a table's rows up by a few keys, far faster than SQLite can pull them one by one.
#pragma once

#include "tables/table.h"

enum { MOST_GROUP_KEYS = 16, MOST_GROUP_MEASURES = 8 };

// All kinds but the first are for a column of integers, and NULL where that is.
struct group_key {
    size_t column;
    enum { KEY_COLUMN, KEY_IS_WITHIN, KEY_QUOTIENT } kind;
    int64_t least, most; // both included
    int64_t divisor;
};

struct grouping {
    const struct table *table;
    ARRAY(struct group_key) conditions; // of KEY_IS_WITHIN; other rows are left out
    ARRAY(struct group_key) keys;
    ARRAY(size_t) measured; // columns of integers
};

// Of the values that are not NULL.
struct group_measure {
    int64_t count, sum, least, most;
};

// The same keys may come more than once.
typedef void group_visitor(void *context, const struct value *keys, int64_t rows,
                           const struct group_measure *measures);

// False, with nothing visited, if the groups are too many, a sum overflows or reading is
// interrupted.
bool grouping_run(const struct grouping *grouping, struct table_source *source,
                  group_visitor *visit, void *context);
void grouping_free(struct grouping *grouping);
