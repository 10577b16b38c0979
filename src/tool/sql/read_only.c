#include "sql/read_only.h"

#include <string.h>

static bool is_among(const char *name, const char *const *names) {
    for (; name && *names; names++)
        if (sqlite3_stricmp(name, *names) == 0)
            return true;
    return false;
}

static bool is_allowed(int action, const char *first, const char *second) {
    static const char *const describing_pragmas[] = {"table_info", "table_xinfo", "table_list",
                                                     "function_list", NULL};
    static const char *const code_loading_functions[] = {"load_extension", "fts3_tokenizer", NULL};
    static const char *const schema_tables[] = {"sqlite_master", NULL};
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return true;
    case SQLITE_FUNCTION:
        return !is_among(second, code_loading_functions);
    case SQLITE_PRAGMA:
        return is_among(first, describing_pragmas);
    case SQLITE_UPDATE:
        // SQLite asks this when it declares json_each and its like, and then writes nothing.
        return is_among(first, schema_tables);
    default:
        return false;
    }
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *trigger) {
    (void)context, (void)schema, (void)trigger;
    return is_allowed(action, first, second) ? SQLITE_OK : SQLITE_DENY;
}

bool read_only_enforce(sqlite3 *database) {
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
    return sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL) == SQLITE_OK &&
           sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL) ==
               SQLITE_OK &&
           sqlite3_exec(database, "PRAGMA query_only = 1", NULL, NULL, NULL) == SQLITE_OK &&
           sqlite3_set_authorizer(database, authorize, NULL) == SQLITE_OK;
}

// Two of the refusals have no error code of their own.
bool read_only_refused(sqlite3 *database) {
    const char *message = sqlite3_errmsg(database);
    return sqlite3_errcode(database) == SQLITE_AUTH || strstr(message, "may not be modified") ||
           strstr(message, "not authorized");
}
