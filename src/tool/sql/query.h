// One read-only SQL statement on a trace. Its rows are computed as they are asked for.
#pragma once

#include "base/value.h"
#include "trace/reader.h"

struct sql_query;

// For all queries of the process together. One that needs more fails.
void sql_limit_memory(int64_t bytes);

// NULL if `sql` is not exactly one valid statement that only reads. The trace is borrowed.
struct sql_query *sql_query_open(struct trace *trace, const char *sql, struct error *error);
void sql_query_close(struct sql_query *query);

size_t sql_query_column_count(const struct sql_query *query);
// Distinct for each column: a name that repeats gets ":1", ":2" and so on.
const char *sql_query_column_name(const struct sql_query *query, size_t column);

// One value per column, valid until the next call; a blob comes as hexadecimal text. NULL at the
// end, and after a failure.
const struct value *sql_query_next(struct sql_query *query);
bool sql_query_failed(const struct sql_query *query, struct error *error);
