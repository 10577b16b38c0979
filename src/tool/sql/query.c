#include "sql/query.h"

#include "base/interner.h"
#include "base/memory.h"
#include "sql/functions.h"
#include "sql/group_table.h"
#include "sql/read_only.h"
#include "sql/rewrite.h"
#include "sql/values.h"
#include "sql/virtual_table.h"

#include <stdio.h>
#include <string.h>

enum { STEPS_BETWEEN_CHECKS = 1000 };

struct sql_query {
    struct table_source source;
    sqlite3 *database;
    sqlite3_stmt *statement;
    int status;            // of the last step
    struct interner names; // a column's id is its index + 1
    struct value *row;
    ARRAY(char *) blob_texts; // of the current row
};

static bool explain_failure(sqlite3 *database, struct error *error) {
    const char *cause = sqlite3_errmsg(database);
    if (read_only_refused(database))
        return error_set(error, "refused: a query may only read the trace, and cannot write, "
                                "attach files, change settings or load extensions");
    bool is_unknown_name = strncmp(cause, "no such table", strlen("no such table")) == 0 ||
                           strncmp(cause, "no such column", strlen("no such column")) == 0;
    return error_set(error, "SQL: %.900s%s", cause,
                     is_unknown_name ? " (see 'weft help query')" : "");
}

void sql_limit_memory(int64_t bytes) {
    sqlite3_hard_heap_limit64(bytes);
}

static int is_interrupted(void *trace) {
    return trace_is_interrupted(trace);
}

// It has the trace's tables, or with a grouping only the table of its groups.
static bool open_database(sqlite3 **database, struct table_source *source,
                          const struct grouping *grouping) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", database, flags, NULL) != SQLITE_OK ||
        !(grouping ? group_table_create(*database, grouping, source)
                   : virtual_tables_create(*database, source)) ||
        !sql_functions_create(*database, source->trace) || !read_only_enforce(*database))
        return false;
    sqlite3_progress_handler(*database, STEPS_BETWEEN_CHECKS, is_interrupted, source->trace);
    return true;
}

// Blanks, comments and semicolons do not count.
static bool holds_statement(sqlite3 *database, const char *sql) {
    sqlite3_stmt *statement = NULL;
    bool holds = sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK || statement;
    sqlite3_finalize(statement);
    return holds;
}

static bool prepare(struct sql_query *query, const char *sql, struct error *error) {
    const char *rest;
    if (!open_database(&query->database, &query->source, NULL))
        return error_set(error, "cannot set up SQLite: %s", sqlite3_errmsg(query->database));
    if (sqlite3_prepare_v2(query->database, sql, -1, &query->statement, &rest) != SQLITE_OK)
        return explain_failure(query->database, error);
    if (!query->statement)
        return error_set(error, "the SQL statement is empty");
    if (!sqlite3_stmt_readonly(query->statement) || !sqlite3_column_count(query->statement))
        return error_set(error, "refused: a query may only read the trace");
    if (holds_statement(query->database, rest))
        return error_set(error, "give one SQL statement at a time");
    return true;
}

// Puts the query on the groups of its table in place of the prepared one, where that works.
static void try_groups(struct sql_query *query, const char *sql) {
    struct grouping grouping = {0};
    char *rewritten = sql_rewrite_for_groups(sql, &grouping);
    sqlite3 *database = NULL;
    sqlite3_stmt *statement = NULL;
    if (rewritten && open_database(&database, &query->source, &grouping) &&
        sqlite3_prepare_v2(database, rewritten, -1, &statement, NULL) == SQLITE_OK) {
        sqlite3_finalize(query->statement);
        sqlite3_close(query->database);
        query->database = database;
        query->statement = statement;
    } else {
        sqlite3_close(database);
    }
    sqlite3_free(rewritten);
    grouping_free(&grouping);
}

static void add_distinct_name(struct interner *names, const char *name) {
    size_t known = names->strings.count;
    interner_keep(names, name);
    for (unsigned repeat = 1; names->strings.count == known; repeat++) {
        char *numbered = string_format("%s:%u", name, repeat);
        interner_keep(names, numbered);
        free(numbered);
    }
}

struct sql_query *sql_query_open(struct trace *trace, const char *sql, struct error *error) {
    struct sql_query *query = memory_zeroed(1, sizeof *query);
    query->source.trace = trace;
    query->status = SQLITE_ROW;
    if (!prepare(query, sql, error)) {
        sql_query_close(query);
        return NULL;
    }
    for (int i = 0; i < sqlite3_column_count(query->statement); i++) {
        const char *name = sqlite3_column_name(query->statement, i);
        add_distinct_name(&query->names, name ? name : "");
    }
    query->row = memory_zeroed(sql_query_column_count(query), sizeof *query->row);
    try_groups(query, sql);
    return query;
}

static void forget_blobs(struct sql_query *query) {
    ARRAY_EACH (text, &query->blob_texts)
        free(*text);
    query->blob_texts.count = 0;
}

void sql_query_close(struct sql_query *query) {
    sqlite3_finalize(query->statement);
    sqlite3_close(query->database);
    table_source_release(&query->source);
    forget_blobs(query);
    ARRAY_FREE(&query->blob_texts);
    interner_free(&query->names);
    free(query->row);
    free(query);
}

size_t sql_query_column_count(const struct sql_query *query) {
    return query->names.strings.count;
}

const char *sql_query_column_name(const struct sql_query *query, size_t column) {
    return interner_text(&query->names, (uint32_t)column + 1);
}

static struct value blob_as_text(struct sql_query *query, int column) {
    const uint8_t *bytes = sqlite3_column_blob(query->statement, column);
    size_t length = (size_t)sqlite3_column_bytes(query->statement, column);
    char *text = memory_zeroed(length + 1, 2);
    for (size_t i = 0; i < length; i++)
        sprintf(text + 2 * i, "%02x", bytes[i]);
    ARRAY_PUSH(&query->blob_texts, text);
    return value_text(text);
}

const struct value *sql_query_next(struct sql_query *query) {
    forget_blobs(query);
    if (query->status == SQLITE_ROW)
        query->status = sqlite3_step(query->statement);
    if (query->status != SQLITE_ROW)
        return NULL;
    for (int i = 0; i < (int)sql_query_column_count(query); i++)
        query->row[i] = sqlite3_column_type(query->statement, i) == SQLITE_BLOB
                            ? blob_as_text(query, i)
                            : sql_column_value(query->statement, i);
    return query->row;
}

bool sql_query_failed(const struct sql_query *query, struct error *error) {
    if (query->status == SQLITE_ROW || query->status == SQLITE_DONE)
        return false;
    explain_failure(query->database, error);
    return true;
}
