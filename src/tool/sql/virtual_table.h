// Presents each `struct sql_table` to SQLite.
#pragma once

#include "sql/table.h"

#include <sqlite3.h>

// `source` must outlive the connection. On failure the connection has the error.
bool virtual_tables_create(sqlite3 *database, struct sql_source *source);
