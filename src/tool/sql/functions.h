// The functions that weft adds to SQLite's.
#pragma once

#include "trace/reader.h"

#include <sqlite3.h>

bool sql_functions_create(sqlite3 *database, struct trace *trace);
