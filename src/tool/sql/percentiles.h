// The aggregates median(x) and percentile(x, P).
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

// For a table of groups: (x, P, N) is percentile(x, P) with each row counted N times.
#define PERCENTILE_OF_GROUPS "percentile of groups"

bool sql_percentiles_create(sqlite3 *database);
