#include "convert/parquet/folder.h"

#include "analysis/start_time.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/new_file.h"
#include "base/numbers.h"
#include "convert/parquet/writer.h"
#include "convert/parquet/zones.h"
#include "tables/table.h"
#include "trace/labels.h"
#include "trace/shown_stacks.h"

#include <errno.h>
#include <sys/stat.h>

// An engine fails on a folder without files.
#define SCHEMA_NAME "empty"

enum { MOST_COLUMNS = 66 };

struct exporting {
    struct table_source source;
    const char *folder;
    struct trace_identity identity;
    int64_t wall_ns; // at time 0, or 0
    struct parquet_counts *counts;
};

// Past the last column if it has none.
static size_t time_column_of(const struct table *table) {
    size_t index = 0;
    while (index < table->column_count && strcmp(table->columns[index].name, "start_ns") != 0 &&
           strcmp(table->columns[index].name, "time_ns") != 0)
        index++;
    return index;
}

static size_t describe(const struct table *table, struct parquet_column *columns) {
    size_t count = 0;
    for (const struct table_column *column = table->columns; count < table->column_count; column++)
        columns[count++] = (struct parquet_column){
            .name = column->name,
            .type = column->type == VALUE_TEXT || column->has_any_type ? PARQUET_TEXT
                    : column->type == VALUE_REAL                       ? PARQUET_REAL
                                                                       : PARQUET_INTEGER};
    columns[count++] = (struct parquet_column){.name = "trace", .type = PARQUET_TEXT};
    if (time_column_of(table) < table->column_count)
        columns[count++] = (struct parquet_column){.name = "wall_time", .type = PARQUET_TIME};
    if (table->stored_in == TRACE_SAMPLES)
        columns[count++] = (struct parquet_column){.name = "shown_stack", .type = PARQUET_INTEGER};
    return count;
}

// `row` is the scan's first, or NULL.
static void write_rows(struct exporting *exporting, const struct table *table, void *scan,
                       const void *row, FILE *file) {
    struct parquet_column *columns = memory_zeroed(MOST_COLUMNS, sizeof *columns);
    struct parquet_writer *writer = parquet_open(file, columns, describe(table, columns));
    struct value values[MOST_COLUMNS];
    size_t count = table->column_count, time = time_column_of(table);
    values[count] = value_text(exporting->identity.text);
    if (table == &zones_table) {
        struct parquet_zones zones = {writer, columns, exporting->source.trace,
                                      exporting->identity.text, exporting->wall_ns};
        exporting->counts->rows += parquet_add_zones(&zones, scan, row);
        row = NULL;
    }
    for (; row; row = table->scanner->next(scan), exporting->counts->rows++) {
        table_values(table, exporting->source.trace, row, values);
        values[count + 1] = exporting->wall_ns && values[time].type == VALUE_INTEGER
                                ? value_integer((int64_t)((uint64_t)exporting->wall_ns +
                                                          (uint64_t)values[time].integer) /
                                                NS_PER_US)
                                : value_null();
        if (table->stored_in == TRACE_SAMPLES)
            values[count + 2] = value_unless_zero(trace_shown_stack(
                exporting->source.trace, ((const struct trace_sample *)row)->stack));
        parquet_add_row(writer, values);
    }
    parquet_close(writer);
    free(columns);
}

// Others see the file only once it is whole.
static bool write_file(struct exporting *exporting, const struct table *table, void *scan,
                       const void *row, const char *path, struct error *error) {
    struct new_file file;
    if (!new_file_open(&file, path, error))
        return false;
    write_rows(exporting, table, scan, row, file.stream);
    exporting->counts->bytes += (uint64_t)ftello(file.stream);
    bool has_failed = ferror(file.stream);
    has_failed |= fclose(file.stream) != 0;
    bool is_written = has_failed ? error_set_errno(error, "cannot write %s", path)
                                 : new_file_sync_if_replacing(&file, error) &&
                                       new_file_name(&file, CLASH_REPLACES, error);
    new_file_close(&file);
    return is_written;
}

static bool make_folder(const char *path, struct error *error) {
    struct stat status;
    if (folder_create(path))
        return true;
    int cause = errno;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) || error_set(error, "%s is no folder", path);
    errno = cause;
    return error_set_errno(error, "cannot make the folder %s", path);
}

static bool export_table(struct exporting *exporting, const struct table *table,
                         struct error *error) {
    struct table_bounds bounds = {.used_columns = UINT64_MAX};
    for (enum column_role role = 0; role < ROLE_COUNT; role++)
        bounds.of[role].least = INT64_MIN, bounds.of[role].most = INT64_MAX;
    void *scan = table->scanner->open(table, &exporting->source, &bounds);
    const void *row = table->scanner->next(scan);
    char *folder = string_format("%s/%s", exporting->folder, table->name);
    char *path =
        string_format("%s/%s.parquet", folder, row ? exporting->identity.text : SCHEMA_NAME);
    bool is_done =
        make_folder(folder, error) &&
        ((!row && path_is_taken(path)) || write_file(exporting, table, scan, row, path, error));
    table->scanner->close(scan);
    free(path);
    free(folder);
    return is_done;
}

bool parquet_export(struct trace *trace, const char *folder, struct parquet_counts *counts,
                    struct error *error) {
    struct exporting exporting = {
        {.trace = trace}, folder, trace_identify(trace), start_wall_ns(trace), counts};
    bool is_done = make_folder(folder, error);
    for (const struct table *const *table = table_list(); is_done && *table; table++)
        is_done = export_table(&exporting, *table, error);
    table_source_release(&exporting.source);
    return is_done;
}
