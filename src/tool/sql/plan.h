// Which conditions of a query a scan takes on, and what SQLite should expect that to cost.
#pragma once

#include "tables/table.h"

#include <sqlite3.h>

enum { PLAN_MAX_CONDITIONS = 16 };

// Rows that a scan of the file decodes even if it wants just one of them: mostly, about a block.
uint64_t sql_rows_per_seek(const struct table *table, uint64_t table_rows);

struct sql_condition {
    uint8_t column;
    uint8_t comparison; // SQLITE_INDEX_CONSTRAINT_EQ, _LT, _LE, _GT or _GE
};

// Each scan gets one argument per condition. Unused bytes are 0, so plans compare with memcmp().
struct sql_plan {
    uint64_t used_columns; // a bit for each
    uint64_t condition_count;
    struct sql_condition conditions[PLAN_MAX_CONDITIONS];
};

// Answers SQLite's xBestIndex, all but `idxNum`.
struct sql_plan sql_plan_choose(const struct table *table, struct trace *trace, uint64_t table_rows,
                                sqlite3_index_info *request);
// False if no row can match.
bool sql_plan_bounds(const struct sql_plan *plan, const struct table *table,
                     sqlite3_value **arguments, struct table_bounds *bounds);

// The column whose range an index should cover after the equalities, or -1.
int sql_plan_range_column(const struct sql_plan *plan, const struct table *table);
// Whether a sorted copy finds the rows faster than the table's own scanner.
bool sql_plan_gains_from_index(const struct sql_plan *plan, const struct table *table);
