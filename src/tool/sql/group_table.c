#include "sql/group_table.h"

#include "sql/rewrite.h"
#include "sql/values.h"

struct filling {
    const struct grouping *grouping;
    sqlite3_stmt *insertion;
    bool has_failed;
};

static const char *const measure_names[] = {"count", "sum", "min", "max"};

// A key keeps its column's type, by which SQLite converts what is compared with it.
static bool declare(sqlite3 *database, const struct grouping *grouping) {
    sqlite3_str *composed = sqlite3_str_new(NULL);
    sqlite3_str_appendf(composed, "BEGIN; CREATE TABLE %s(" GROUP_ROWS, grouping->table->name);
    for (unsigned i = 0; i < grouping->keys.count; i++) {
        const struct group_key *key = &grouping->keys.items[i];
        const struct table_column *column = &grouping->table->columns[key->column];
        if (key->kind == KEY_COLUMN)
            sqlite3_str_appendf(composed, ", [%s] %s", column->name, sql_type_name(column->type));
        else
            sqlite3_str_appendf(composed, ", " GROUP_KEY, i);
    }
    for (unsigned i = 0; i < grouping->measured.count; i++)
        for (size_t j = 0; j < COUNT_OF(measure_names); j++)
            sqlite3_str_appendf(composed, ", " GROUP_MEASURE, measure_names[j], i);
    sqlite3_str_appendall(composed, ")");
    char *sql = sqlite3_str_finish(composed);
    bool is_declared = sql && sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return is_declared;
}

static sqlite3_stmt *prepare_insertion(sqlite3 *database, const struct grouping *grouping) {
    sqlite3_str *composed = sqlite3_str_new(NULL);
    sqlite3_str_appendf(composed, "INSERT INTO %s VALUES (?", grouping->table->name);
    for (size_t i = grouping->keys.count + grouping->measured.count * COUNT_OF(measure_names); i--;)
        sqlite3_str_appendall(composed, ", ?");
    sqlite3_str_appendall(composed, ")");
    char *sql = sqlite3_str_finish(composed);
    sqlite3_stmt *insertion = NULL;
    if (sql)
        sqlite3_prepare_v2(database, sql, -1, &insertion, NULL);
    sqlite3_free(sql);
    return insertion;
}

static void insert(void *context, const struct value *keys, int64_t rows,
                   const struct group_measure *measures) {
    struct filling *filling = context;
    sqlite3_stmt *insertion = filling->insertion;
    int parameter = 1;
    sqlite3_bind_int64(insertion, parameter++, rows);
    for (size_t i = 0; i < filling->grouping->keys.count; i++)
        sql_bind_value(insertion, parameter++, keys[i]);
    for (size_t i = 0; i < filling->grouping->measured.count; i++) {
        const struct group_measure *measure = &measures[i];
        const int64_t values[] = {measure->count, measure->sum, measure->least, measure->most};
        for (size_t j = 0; j < COUNT_OF(values); j++)
            sql_bind_value(insertion, parameter++,
                           measure->count ? value_integer(values[j]) : value_null());
    }
    filling->has_failed |= sqlite3_step(insertion) != SQLITE_DONE;
    sqlite3_reset(insertion);
}

bool group_table_create(sqlite3 *database, const struct grouping *grouping,
                        struct table_source *source) {
    struct filling filling = {.grouping = grouping};
    bool is_filled = declare(database, grouping) &&
                     (filling.insertion = prepare_insertion(database, grouping)) &&
                     grouping_run(grouping, source, insert, &filling) && !filling.has_failed;
    sqlite3_finalize(filling.insertion);
    return is_filled && sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
}
