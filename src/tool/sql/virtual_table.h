// Presents each `struct table` to SQLite.
#pragma once

#include "tables/table.h"

#include <sqlite3.h>

// `source` must outlive the connection. On failure the connection has the error.
bool virtual_tables_create(sqlite3 *database, struct table_source *source);
