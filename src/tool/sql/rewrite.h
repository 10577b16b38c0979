// Turns a query that aggregates one table into the same query on that table's groups.
//
// Each column that the query names outside an aggregate becomes a key. SQLite then still does the
// filtering, grouping and sorting, so they keep their meaning. A time or a duration would make a
// group of each row, so its comparison with a number, or its division by one, is the key instead.
#pragma once

#include "tables/grouping.h"

// The groups' table has the name of the original. Its keys of KEY_COLUMN have their columns' names.
#define GROUP_KEY "[key %u]"
#define GROUP_ROWS "[rows ]"
#define GROUP_MEASURE "[%s %u]" // count, sum, min or max

// `sql` must be valid. NULL if it is of another form; else free it with sqlite3_free(). Free the
// grouping either way.
char *sql_rewrite_for_groups(const char *sql, struct grouping *grouping);
