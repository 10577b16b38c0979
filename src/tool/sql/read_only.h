// Confines a connection to reading its own tables.
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

// VACUUM and REINDEX are stopped only when they run: also check sqlite3_stmt_readonly().
bool read_only_enforce(sqlite3 *database);
// True if the connection's last error is such a refusal.
bool read_only_refused(sqlite3 *database);
