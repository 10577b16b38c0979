// One read-only statement, within limits of time, memory and size.
#include "server/routes.h"

#include "base/csv.h"
#include "sql/query.h"

#include <inttypes.h>
#include <stdio.h>

enum { USUAL_ROWS = 1000, MOST_REPLY_BYTES = 16 << 20, MOST_SQL_MEMORY = 128 << 20 };
enum { PIECE_BYTES = 64 << 10 };
enum { AS_JSON, AS_CSV };

// A query without an end would fill the browser's disk.
#define MOST_CSV_BYTES (UINT64_C(2) << 30)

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

static void put_json(struct json *out, struct sql_query *query, int64_t most_rows) {
    json_open(out, "columns", '[');
    for (size_t i = 0; i < sql_query_column_count(query); i++)
        json_name(out, NULL, sql_query_column_name(query, i));
    json_close(out, ']');
    const struct value *row;
    json_open(out, "rows", '[');
    for (int64_t count = 0;
         (row = sql_query_next(query)) && count < most_rows && out->text.count < MOST_REPLY_BYTES;
         count++) {
        json_open(out, NULL, '[');
        for (size_t i = 0; i < sql_query_column_count(query); i++)
            put_cell(out, row[i]);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_put(out, "has_more", value_boolean(row != NULL));
}

// The header if `row` is NULL.
static void put_record(struct bytes *out, const struct sql_query *query, const struct value *row) {
    size_t count = sql_query_column_count(query);
    for (size_t i = 0; i < count; i++) {
        if (i)
            ARRAY_PUSH(out, ',');
        csv_put_value(out, row ? row[i] : value_text(sql_query_column_name(query, i)), count == 1);
    }
    ARRAY_PUSH(out, '\n');
}

// The time limit holds for each piece, so that a result of any usual size can come whole.
static void send_csv(struct request *request, struct sql_query *query) {
    struct bytes piece = {0};
    uint64_t sent = 0;
    put_record(&piece, query, NULL);
    for (const struct value *row; !request_failed(request) && (row = sql_query_next(query));) {
        put_record(&piece, query, row);
        if (piece.count < PIECE_BYTES)
            continue;
        request_send_piece(request, "text/csv; charset=utf-8", &piece);
        job_limit(&request->job, request->options->sql_limit_ns);
        if ((sent += piece.count) > MOST_CSV_BYTES)
            request_fail(request, HTTP_TOO_LARGE,
                         "the result is larger than 2 GiB: run it with weft query --format csv");
        piece.count = 0;
    }
    struct error error;
    if (!request_failed(request) && !sql_query_failed(query, &error))
        request_send_piece(request, "text/csv; charset=utf-8", &piece);
    ARRAY_FREE(&piece);
}

void route_sql(struct request *request) {
    static const char *const formats[] = {[AS_JSON] = "json", [AS_CSV] = "csv", NULL};
    int format = request_choice(request, "format", formats);
    int64_t most_rows = request_integer(request, "rows", 0, INT64_MAX, USUAL_ROWS);
    if (request_failed(request))
        return;
    struct error error;
    sql_limit_memory(MOST_SQL_MEMORY);
    job_limit(&request->job, request->options->sql_limit_ns);
    struct sql_query *query = sql_query_open(request->trace, request_text(request, "sql"), &error);
    if (!query) {
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
        return;
    }
    if (format == AS_CSV)
        send_csv(request, query);
    else
        put_json(&request->out, query, most_rows);
    if (sql_query_failed(query, &error))
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
    sql_query_close(query);
}
