// Between `struct value` and SQLite's values.
#pragma once

#include "base/value.h"

#include <sqlite3.h>

static inline const char *sql_type_name(enum value_type type) {
    return type == VALUE_TEXT ? "TEXT" : type == VALUE_REAL ? "REAL" : "INTEGER";
}

// Text lasts until the statement's next step.
static inline struct value sql_column_value(sqlite3_stmt *statement, int column) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return value_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return value_real(sqlite3_column_double(statement, column));
    default:
        return value_text((const char *)sqlite3_column_text(statement, column));
    }
}

// Text must last until the statement's next step.
static inline void sql_bind_value(sqlite3_stmt *statement, int parameter, struct value value) {
    if (value.type == VALUE_NULL)
        sqlite3_bind_null(statement, parameter);
    else if (value.type == VALUE_TEXT)
        sqlite3_bind_text(statement, parameter, value.text, -1, SQLITE_STATIC);
    else if (value.type == VALUE_REAL)
        sqlite3_bind_double(statement, parameter, value.real);
    else
        sqlite3_bind_int64(statement, parameter, value.integer);
}

static inline void sql_return_value(sqlite3_context *context, struct value value) {
    if (value.type == VALUE_NULL)
        sqlite3_result_null(context);
    else if (value.type == VALUE_TEXT)
        sqlite3_result_text(context, value.text, -1, SQLITE_TRANSIENT);
    else if (value.type == VALUE_REAL)
        sqlite3_result_double(context, value.real);
    else
        sqlite3_result_int64(context, value.integer);
}
