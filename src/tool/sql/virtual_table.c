#include "sql/virtual_table.h"

#include "base/memory.h"
#include "sql/join_index.h"
#include "sql/values.h"

#include <string.h>

// Building an index costs about as much as this many scans of the table. Scanning until that much
// is spent, and only then building, is never far worse than the better of the two would have been.
enum { SCANS_PER_INDEX = 16, SKIPS_PER_ROW = 2 };

// One way in which a query reads a table. Its position is the `idxNum` that SQLite passes back.
struct access {
    struct sql_plan plan;
    bool gains_from_index;
    uint64_t rows_read;
    struct join_index *index;
};

struct virtual_table {
    sqlite3_vtab base;
    const struct table *table;
    struct table_source *source;
    uint64_t row_estimate;
    bool is_estimated;
    ARRAY(struct access *) accesses;
};

// Reads through either `scan` or `lookup`, and has neither at the end.
struct cursor {
    sqlite3_vtab_cursor base;
    struct virtual_table *owner;
    struct access *access;
    void *scan;
    const void *row;
    sqlite3_stmt *lookup;
};

static int declare_columns(sqlite3 *database, const struct table *table) {
    sqlite3_str *composed = sqlite3_str_new(NULL);
    for (size_t i = 0; i < table->column_count; i++)
        sqlite3_str_appendf(composed, "%s\"%w\" %s", i ? ", " : "CREATE TABLE x(",
                            table->columns[i].name, sql_type_name(table->columns[i].type));
    sqlite3_str_appendall(composed, ")");
    char *sql = sqlite3_str_finish(composed);
    int status = sql ? sqlite3_declare_vtab(database, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status;
}

// The third argument is the name of the table.
static int connect_table(sqlite3 *database, void *source, int argc, const char *const *argv,
                         sqlite3_vtab **result, char **message) {
    (void)argc, (void)message;
    const struct table *table = table_named(argv[2]);
    int status = table ? declare_columns(database, table) : SQLITE_ERROR;
    if (status != SQLITE_OK)
        return status;
    struct virtual_table *self = memory_zeroed(1, sizeof *self);
    self->table = table;
    self->source = source;
    *result = &self->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base) {
    struct virtual_table *self = (struct virtual_table *)base;
    ARRAY_EACH (access, &self->accesses) {
        if ((*access)->index)
            join_index_free((*access)->index);
        free(*access);
    }
    ARRAY_FREE(&self->accesses);
    free(self);
    return SQLITE_OK;
}

static int number_access(struct virtual_table *self, const struct sql_plan *plan) {
    for (size_t i = 0; i < self->accesses.count; i++)
        if (memcmp(&self->accesses.items[i]->plan, plan, sizeof *plan) == 0)
            return (int)i;
    struct access *access = memory_zeroed(1, sizeof *access);
    access->plan = *plan;
    access->gains_from_index = sql_plan_gains_from_index(plan, self->table);
    ARRAY_PUSH(&self->accesses, access);
    return (int)self->accesses.count - 1;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *request) {
    struct virtual_table *self = (struct virtual_table *)base;
    struct trace *trace = self->source->trace;
    if (!self->is_estimated)
        self->row_estimate = self->table->scanner->estimate_rows(self->table, trace);
    self->is_estimated = true;
    struct sql_plan plan = sql_plan_choose(self->table, trace, self->row_estimate, request);
    request->idxNum = number_access(self, &plan);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result) {
    struct cursor *cursor = memory_zeroed(1, sizeof *cursor);
    cursor->owner = (struct virtual_table *)base;
    *result = &cursor->base;
    return SQLITE_OK;
}

static void stop_reading(struct cursor *cursor) {
    if (cursor->scan)
        cursor->owner->table->scanner->close(cursor->scan);
    if (cursor->lookup)
        join_index_give_back(cursor->access->index, cursor->lookup);
    cursor->scan = NULL;
    cursor->lookup = NULL;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    stop_reading((struct cursor *)base);
    free(base);
    return SQLITE_OK;
}

// Rows that the reader skips cost a fraction of those that reach SQLite. Where threads share
// blocks, a scan for one thread skips nearly the whole table.
static void charge_loading(struct cursor *cursor, uint64_t loaded_before) {
    cursor->access->rows_read +=
        (trace_events_loaded(cursor->owner->source->trace) - loaded_before) / SKIPS_PER_ROW;
}

static int next_row(sqlite3_vtab_cursor *base) {
    struct cursor *cursor = (struct cursor *)base;
    int status;
    if (cursor->lookup) {
        status = sqlite3_step(cursor->lookup);
    } else {
        uint64_t loaded = trace_events_loaded(cursor->owner->source->trace);
        cursor->row = cursor->owner->table->scanner->next(cursor->scan);
        charge_loading(cursor, loaded);
        cursor->access->rows_read++;
        status = cursor->row ? SQLITE_ROW : SQLITE_DONE;
    }
    if (status != SQLITE_ROW)
        stop_reading(cursor);
    return status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : status;
}

static bool build_index_if_due(struct virtual_table *self, struct access *access) {
    if (access->index || !access->gains_from_index ||
        access->rows_read / SCANS_PER_INDEX <= self->row_estimate)
        return true;
    struct error error;
    access->index = join_index_build(self->table, self->source, &access->plan, &error);
    if (!access->index) {
        sqlite3_free(self->base.zErrMsg);
        self->base.zErrMsg = sqlite3_mprintf("%s", error.message);
    }
    return access->index != NULL;
}

static int start_reading(sqlite3_vtab_cursor *base, int access_number, const char *unused, int argc,
                         sqlite3_value **arguments) {
    (void)unused, (void)argc;
    struct cursor *cursor = (struct cursor *)base;
    struct virtual_table *self = cursor->owner;
    stop_reading(cursor);
    struct access *access = cursor->access = self->accesses.items[access_number];
    struct table_bounds bounds;
    if (!sql_plan_bounds(&access->plan, self->table, arguments, &bounds))
        return SQLITE_OK;
    if (!build_index_if_due(self, access))
        return SQLITE_ERROR;
    if (access->index)
        cursor->lookup = join_index_find(access->index, arguments);
    if (!cursor->lookup) {
        uint64_t loaded = trace_events_loaded(self->source->trace);
        cursor->scan = self->table->scanner->open(self->table, self->source, &bounds);
        charge_loading(cursor, loaded);
        // Tables of definitions are in memory, and load nothing.
        access->rows_read += sql_rows_per_seek(self->table, self->row_estimate) / 4;
    }
    return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    const struct cursor *cursor = (const struct cursor *)base;
    return !cursor->scan && !cursor->lookup;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const struct cursor *cursor = (const struct cursor *)base;
    const struct virtual_table *self = cursor->owner;
    sql_return_value(context, cursor->lookup ? sql_column_value(cursor->lookup, column)
                                             : table_value(self->table, self->source->trace,
                                                           cursor->row, (size_t)column));
    return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    const struct cursor *cursor = (const struct cursor *)base;
    const struct virtual_table *self = cursor->owner;
    *id = cursor->lookup ? sqlite3_column_int64(cursor->lookup, (int)self->table->column_count)
                         : table_row_id(self->table, self->source->trace, cursor->row);
    return SQLITE_OK;
}

// The tables are created, and not just eponymous, so that sqlite_master lists them.
bool virtual_tables_create(sqlite3 *database, struct table_source *source) {
    static const sqlite3_module module = {.xCreate = connect_table,
                                          .xConnect = connect_table,
                                          .xBestIndex = best_index,
                                          .xDisconnect = disconnect_table,
                                          .xDestroy = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start_reading,
                                          .xNext = next_row,
                                          .xEof = is_at_end,
                                          .xColumn = read_column,
                                          .xRowid = read_row_id};
    int status = sqlite3_create_module(database, "weft", &module, source);
    for (const struct table *const *table = table_list(); *table && status == SQLITE_OK; table++) {
        char *sql = string_format("CREATE VIRTUAL TABLE %s USING weft", (*table)->name);
        status = sqlite3_exec(database, sql, NULL, NULL, NULL);
        free(sql);
    }
    return status == SQLITE_OK;
}
