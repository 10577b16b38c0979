// The table of groups on which a rewritten query runs.
#pragma once

#include "tables/grouping.h"

#include <sqlite3.h>

// Creates it and fills it. False if the query has to run on the rows instead.
bool group_table_create(sqlite3 *database, const struct grouping *grouping,
                        struct table_source *source);
