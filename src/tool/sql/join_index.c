#include "sql/join_index.h"

#include "base/memory.h"
#include "sql/values.h"

struct join_index {
    const struct table *table;
    struct sql_plan plan;
    sqlite3 *database;
    sqlite3_stmt *insert;
    char *lookup_sql;
    ARRAY(sqlite3_stmt *) idle_lookups;
};

static bool is_used(const struct join_index *index, size_t column) {
    return index->plan.used_columns >> column & 1;
}

static const char *operator_of(unsigned comparison) {
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_LT:
        return "<";
    case SQLITE_INDEX_CONSTRAINT_LE:
        return "<=";
    case SQLITE_INDEX_CONSTRAINT_GT:
        return ">";
    case SQLITE_INDEX_CONSTRAINT_GE:
        return ">=";
    default:
        return "=";
    }
}

static char *compose_lookup(const struct join_index *index) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "SELECT ");
    for (size_t i = 0; i < index->table->column_count; i++)
        sqlite3_str_appendf(sql, is_used(index, i) ? "c%d, " : "NULL, ", (int)i);
    sqlite3_str_appendall(sql, "id FROM copy INDEXED BY sorted");
    for (size_t i = 0; i < index->plan.condition_count; i++) {
        const struct sql_condition *condition = &index->plan.conditions[i];
        sqlite3_str_appendf(sql, " %s c%d %s ?", i ? "AND" : "WHERE", condition->column,
                            operator_of(condition->comparison));
    }
    return sqlite3_str_finish(sql);
}

static bool execute(struct join_index *index, sqlite3_str *composed) {
    char *sql = sqlite3_str_finish(composed);
    bool succeeded = sql && sqlite3_exec(index->database, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return succeeded;
}

static void append_used_columns(sqlite3_str *sql, const struct join_index *index,
                                uint64_t skipped) {
    for (size_t i = 0; i < index->table->column_count; i++)
        if (is_used(index, i) && !(skipped >> i & 1))
            sqlite3_str_appendf(sql, "c%d, ", (int)i);
    sqlite3_str_appendall(sql, "id)");
}

// The transaction is never committed, which spares every lookup the start of one.
static bool create_copy(struct join_index *index) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; BEGIN;"
                               "CREATE TABLE copy(");
    append_used_columns(sql, index, 0);
    return execute(index, sql);
}

// Equalities lead, then comes the range, and then all else, so that lookups read only the index.
static bool sort_copy(struct join_index *index) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "CREATE INDEX sorted ON copy(");
    uint64_t listed = 0;
    for (size_t i = 0; i < index->plan.condition_count; i++) {
        const struct sql_condition *condition = &index->plan.conditions[i];
        if (condition->comparison == SQLITE_INDEX_CONSTRAINT_EQ) {
            sqlite3_str_appendf(sql, "c%d, ", condition->column);
            listed |= UINT64_C(1) << condition->column;
        }
    }
    int range = sql_plan_range_column(&index->plan, index->table);
    if (range >= 0) {
        sqlite3_str_appendf(sql, "c%d, ", range);
        listed |= UINT64_C(1) << range;
    }
    append_used_columns(sql, index, listed);
    return execute(index, sql);
}

static bool prepare_insert(struct join_index *index) {
    sqlite3_str *composed = sqlite3_str_new(NULL);
    sqlite3_str_appendall(composed, "INSERT INTO copy VALUES(");
    for (size_t i = 0; i < index->table->column_count; i++)
        sqlite3_str_appendall(composed, is_used(index, i) ? "?, " : "");
    sqlite3_str_appendall(composed, "?)");
    char *sql = sqlite3_str_finish(composed);
    if (sql)
        sqlite3_prepare_v2(index->database, sql, -1, &index->insert, NULL);
    sqlite3_free(sql);
    return index->insert != NULL;
}

static bool insert_row(const struct join_index *index, const struct trace *trace, const void *row) {
    sqlite3_stmt *insert = index->insert;
    int parameter = 1;
    for (size_t i = 0; i < index->table->column_count; i++)
        if (is_used(index, i))
            sql_bind_value(insert, parameter++, table_value(index->table, trace, row, i));
    sqlite3_bind_int64(insert, parameter, table_row_id(index->table, trace, row));
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK;
}

static bool fill_copy(struct join_index *index, struct table_source *source) {
    const struct table_scanner *scanner = index->table->scanner;
    struct table_bounds everything;
    sql_plan_bounds(&(struct sql_plan){.used_columns = index->plan.used_columns}, index->table,
                    NULL, &everything);
    void *scan = scanner->open(index->table, source, &everything);
    const void *row;
    while ((row = scanner->next(scan)) && insert_row(index, source->trace, row))
        continue;
    scanner->close(scan);
    return !row;
}

struct join_index *join_index_build(const struct table *table, struct table_source *source,
                                    const struct sql_plan *plan, struct error *error) {
    struct join_index *index = memory_zeroed(1, sizeof *index);
    *index = (struct join_index){.table = table, .plan = *plan};
    index->lookup_sql = compose_lookup(index);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (index->lookup_sql && sqlite3_open_v2("", &index->database, flags, NULL) == SQLITE_OK &&
        create_copy(index) && prepare_insert(index) && fill_copy(index, source) && sort_copy(index))
        return index;
    error_set(error, "cannot index %s in a temporary file (TMPDIR says where): %s", table->name,
              sqlite3_errmsg(index->database));
    join_index_free(index);
    return NULL;
}

void join_index_free(struct join_index *index) {
    ARRAY_EACH (lookup, &index->idle_lookups)
        sqlite3_finalize(*lookup);
    ARRAY_FREE(&index->idle_lookups);
    sqlite3_finalize(index->insert);
    sqlite3_close(index->database);
    sqlite3_free(index->lookup_sql);
    free(index);
}

// Whether text equals a number depends on affinities that only the outer query knows.
static bool mixes_types(const struct join_index *index, sqlite3_value **arguments) {
    for (size_t i = 0; i < index->plan.condition_count; i++) {
        bool is_text = index->table->columns[index->plan.conditions[i].column].type == VALUE_TEXT;
        if (is_text != (sqlite3_value_type(arguments[i]) == SQLITE_TEXT))
            return true;
    }
    return false;
}

sqlite3_stmt *join_index_find(struct join_index *index, sqlite3_value **arguments) {
    if (mixes_types(index, arguments))
        return NULL;
    sqlite3_stmt *lookup = NULL;
    if (index->idle_lookups.count)
        lookup = index->idle_lookups.items[--index->idle_lookups.count];
    else if (sqlite3_prepare_v2(index->database, index->lookup_sql, -1, &lookup, NULL) != SQLITE_OK)
        return NULL;
    for (size_t i = 0; i < index->plan.condition_count; i++)
        sqlite3_bind_value(lookup, (int)i + 1, arguments[i]);
    return lookup;
}

void join_index_give_back(struct join_index *index, sqlite3_stmt *lookup) {
    sqlite3_reset(lookup);
    ARRAY_PUSH(&index->idle_lookups, lookup);
}
