// weft query: runs one SQL statement on a trace.
#include "sql/query.h"
#include "analysis/frame_view.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/options.h"
#include "output/document.h"
#include "tables/table.h"

#include <stdio.h>

enum { HELP_WIDTH = 80, HELP_INDENT = 18 };

static void print_table_help(const struct table *table) {
    printf("  %-*s %s\n", HELP_INDENT - 3, table->name, table->purpose);
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        if (i == 0 || width + strlen(name) + 2 > HELP_WIDTH) {
            printf("%s%*s", i ? "\n" : "", HELP_INDENT + 1, "");
            width = HELP_INDENT + 1;
        }
        width += (size_t)printf(" %s%s", name, i + 1 < table->column_count ? "," : "\n");
    }
}

static void print_tables(void) {
    puts("\nTables (times are nanoseconds from the start of the recording):");
    for (const struct table *const *table = table_list(); *table; table++)
        print_table_help(*table);
    puts("\nExample:\n"
         "  weft query trace.weft 'SELECT name, max(dur_ns) FROM zones GROUP BY name'");
}

static struct column *describe_columns(const struct sql_query *query) {
    struct column *columns = memory_zeroed(sql_query_column_count(query), sizeof *columns);
    for (size_t i = 0; i < sql_query_column_count(query); i++)
        columns[i].key = columns[i].heading = sql_query_column_name(query, i);
    return columns;
}

static bool print_result(struct sql_query *query, enum format format, struct error *error) {
    // Most failures come before the first row, and then nothing is printed.
    const struct value *row = sql_query_next(query);
    if (sql_query_failed(query, error))
        return false;
    struct column *columns = describe_columns(query);
    struct document *document = document_open(format, NULL);
    document_begin_table(document, NULL, columns, sql_query_column_count(query));
    if (!row && document_is_text(document))
        text_say("the query gave no rows");
    for (; row && !ferror(stdout); row = sql_query_next(query))
        document_row(document, row);
    document_end_table(document);
    document_close(document);
    free(columns);
    return !sql_query_failed(query, error);
}

static int run_query(struct trace *trace, const char *sql, enum format format) {
    struct error error;
    struct sql_query *query = sql_query_open(trace, sql, &error);
    bool succeeded = query && print_result(query, format, &error);
    if (query)
        sql_query_close(query);
    if (!succeeded)
        text_say("%s", error.message);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_query(int argc, char **argv) {
    enum format format = FORMAT_TEXT;
    struct time_range range = {0};
    const struct cli_option options[] = {
        {"format", 0, "FORMAT", "text (the default), json or csv", option_format, &format},
        {"from", 0, "TIME", "take only what follows, such as 1.5s, 14:05 or -10m", option_moment,
         &range.from},
        {"to", 0, "TIME", "take only what comes before", option_moment, &range.to},
    };
    const struct syntax syntax = {
        .command = "query",
        .usage = "FILE 'SQL' [OPTIONS]",
        .description = "Runs one read-only statement of SQLite's dialect on the tables of a trace.",
        .options = options,
        .option_count = COUNT_OF(options),
        .print_more_help = print_tables,
    };
    struct operands operands;
    int status;
    if (!options_parse(&syntax, argc, argv, &operands, &status))
        return status;
    if (operands.count < 2)
        return usage_error(&syntax, "give a trace file and an SQL statement");
    if (operands.count > 2)
        return usage_error(&syntax, "unexpected '%s': put the whole statement in quotes",
                           operands.words[2]);
    struct trace *trace = input_open_range(operands.words[0], &range);
    if (!trace)
        return EXIT_FAILURE;
    frame_view_apply(&(struct frame_view){0}, trace);
    status = run_query(trace, operands.words[1], format);
    input_close(trace);
    return status;
}
