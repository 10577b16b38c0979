// One read-only statement, within limits of time, memory and size.
#include "server/routes.h"

#include "sql/query.h"

#include <inttypes.h>

enum { MOST_ROWS = 1000, MOST_REPLY_BYTES = 8 << 20, MOST_SQL_MEMORY = 128 << 20 };

// JavaScript would round a larger one.
#define MOST_EXACT_INTEGER (INT64_C(1) << 53)

static void put_cell(struct json *out, struct value value) {
    char digits[24];
    if (value.type == VALUE_INTEGER &&
        (value.integer > MOST_EXACT_INTEGER || value.integer < -MOST_EXACT_INTEGER)) {
        snprintf(digits, sizeof digits, "%" PRId64, value.integer);
        value = value_text(digits);
    }
    if (value.type == VALUE_TEXT)
        json_name(out, NULL, value.text);
    else
        json_put(out, NULL, value);
}

static void put_rows(struct json *out, struct sql_query *query) {
    const struct value *row;
    json_open(out, "rows", '[');
    for (size_t count = 0;
         (row = sql_query_next(query)) && count < MOST_ROWS && out->text.count < MOST_REPLY_BYTES;
         count++) {
        json_open(out, NULL, '[');
        for (size_t i = 0; i < sql_query_column_count(query); i++)
            put_cell(out, row[i]);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_put(out, "has_more", value_boolean(row != NULL));
}

void route_sql(struct request *request) {
    struct error error;
    sql_limit_memory(MOST_SQL_MEMORY);
    job_limit(&request->job, request->options->sql_limit_ns);
    struct sql_query *query = sql_query_open(request->trace, request_text(request, "sql"), &error);
    if (!query) {
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
        return;
    }
    json_open(&request->out, "columns", '[');
    for (size_t i = 0; i < sql_query_column_count(query); i++)
        json_name(&request->out, NULL, sql_query_column_name(query, i));
    json_close(&request->out, ']');
    put_rows(&request->out, query);
    if (sql_query_failed(query, &error))
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
    sql_query_close(query);
}
