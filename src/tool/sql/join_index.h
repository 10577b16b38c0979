// A sorted copy of the columns that a plan uses.
//
// SQLite builds no automatic index on a virtual table, so the inner table of a join would be read
// from the file once per outer row. The copy is a private temporary database: beyond a small cache
// it lives in a file, and memory stays bounded.
#pragma once

#include "sql/plan.h"

struct join_index;

// Reads the whole table. NULL on failure, such as a full disk.
struct join_index *join_index_build(const struct table *table, struct table_source *source,
                                    const struct sql_plan *plan, struct error *error);
// All lookups must have been given back.
void join_index_free(struct join_index *index);

// Starts a lookup, to be stepped by the caller: it has the table's columns and then the row id.
// NULL if the index cannot answer exactly as the table would.
sqlite3_stmt *join_index_find(struct join_index *index, sqlite3_value **arguments);
void join_index_give_back(struct join_index *index, sqlite3_stmt *lookup);
