// The trace reader, and all that stands on it: reports, SQL, cut, export, diff and the viewer.
//
// An input is a trace file. The last word of its header, which readers ignore, picks one use of it.
// The 0 that weft writes there picks all.
#include "asking.h"
#include "support.h"
#include "trace_mutator.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "server/request.h"
#include "sql/query.h"
#include "tables/table.h"
#include "trace/zones.h"

#include <inttypes.h>

enum { MOST_WORDS = 24, MOST_ROWS = 5000 };

struct subject {
    const char *path;
    struct trace *trace;
    int64_t from_ns, to_ns; // all of the trace, or its middle
    const char *format;
};

struct use {
    void (*run)(const struct subject *subject, const char *text);
    const char *text;
};

// Takes over `line`.
static int run_command(int (*command)(int argc, char **argv), char *line) {
    char *words[MOST_WORDS + 1] = {0}, *rest = line;
    int count = 0;
    while (rest && count < MOST_WORDS)
        words[count++] = strsep(&rest, " ");
    int status = command(count, words);
    free(line);
    return status;
}

static void report(const struct subject *subject, const char *text) {
    CHECK(run_command(command_report, string_format("report %s %s --format %s --from %" PRId64
                                                    "ns --to %" PRId64 "ns",
                                                    text, subject->path, subject->format,
                                                    subject->from_ns, subject->to_ns)) ==
          EXIT_SUCCESS);
}

// What the trace lacks is refused.
static void why(const struct subject *subject, const char *text) {
    CHECK(run_command(command_why, string_format("why %s %s --format %s", subject->path, text,
                                                 subject->format)) <= EXIT_FAILURE);
}

// A profile of what the trace lacks is refused.
static void export(const struct subject *subject, const char *text) {
    CHECK(run_command(command_export, string_format("export %s -o /dev/null --format %s",
                                                    subject->path, text)) <= EXIT_FAILURE);
}

static void cut(const struct subject *subject, const char *text) {
    (void)text;
    CHECK(run_command(command_cut,
                      string_format("cut %s -o /dev/null --from %" PRId64 "ns --to %" PRId64 "ns",
                                    subject->path, subject->from_ns, subject->to_ns)) ==
          EXIT_SUCCESS);
}

static void merge(const struct subject *subject, const char *other) {
    CHECK(run_command(command_merge, string_format("merge %s %s -o /dev/null", subject->path,
                                                   other)) <= EXIT_FAILURE);
}

static void diff(const struct subject *subject, const char *other) {
    CHECK(run_command(command_diff, string_format("diff %s %s --format %s", subject->path,
                                                  other ? other : subject->path,
                                                  subject->format)) <= EXIT_FAILURE);
}

static void query(const struct subject *subject, const char *sql) {
    struct error error;
    struct sql_query *rows = sql_query_open(subject->trace, sql, &error);
    CHECK(rows);
    for (int count = 0; count < MOST_ROWS && sql_query_next(rows);)
        count++;
    CHECK(!sql_query_failed(rows, &error));
    sql_query_close(rows);
}

static void read_tables(const struct subject *subject, const char *text) {
    (void)text;
    for (const struct table *const *table = table_list(); *table; table++) {
        const char *time = NULL;
        for (size_t i = 0; subject->from_ns && i < (*table)->column_count; i++)
            if ((*table)->columns[i].role == ROLE_TIME)
                time = (*table)->columns[i].name;
        char *sql =
            time ? string_format("SELECT * FROM %s WHERE %s BETWEEN %" PRId64 " AND %" PRId64,
                                 (*table)->name, time, subject->from_ns, subject->to_ns)
                 : string_format("SELECT * FROM %s", (*table)->name);
        query(subject, sql);
        free(sql);
    }
}

// Takes over `question`.
static void ask_once(const struct subject *subject, char *question) {
    struct error error;
    struct readers *readers = readers_open(subject->path, &error);
    CHECK(readers);
    ask_route(readers, subject->path, question);
    readers_close(readers);
    free(question);
}

static void ask(const struct subject *subject, const char *text) {
    ask_once(subject, string_format("%s&from=%" PRId64 "&to=%" PRId64, text,
                                    min_i64(subject->from_ns, REQUEST_TIME_LIMIT - 1),
                                    min_i64(subject->to_ns, REQUEST_TIME_LIMIT)));
}

static void draw(const struct subject *subject, const char *pixels) {
    char *question = string_format("cells?hops=9&pixels=%s", pixels);
    for (enum layer_id id = 0; layer_of(id); id++) {
        char *start = question;
        question = string_format("%s&%s=0,0,99,1,0,99,2,0,99,3,0,99", start, layer_of(id)->name);
        free(start);
    }
    ask(subject, question);
    free(question);
}

static void explain_zone(const struct subject *subject, const char *text) {
    (void)text;
    struct trace_zones *zones = trace_zones_open(subject->trace, &TRACE_EVERYTHING);
    const struct trace_zone *zone = trace_zones_next(zones);
    if (zone)
        ask_once(subject, string_format("explain?owner=%u&depth=%u&start=%" PRId64, zone->thread,
                                        zone->depth, zone->start_ns));
    trace_zones_close(zones);
}

static void explain_frame(const struct subject *subject, const char *text) {
    (void)text;
    struct trace_rows *rows = trace_rows_open(subject->trace, TRACE_FRAME_MARKS, &TRACE_EVERYTHING);
    const struct trace_frame_mark *mark = trace_rows_next(rows);
    if (mark)
        ask_once(subject, string_format("explain?layer=frames&owner=%u&depth=%u&start=%" PRId64,
                                        trace_thread(subject->trace, mark->thread)->process,
                                        mark->site, mark->time_ns));
    trace_rows_close(rows);
}

static const struct use uses[] = {
    {report, "summary"},
    {report, "zones"},
    {report, "frames"},
    {report, "cpu"},
    {report, "cpu --tree bottom-up"},
    {report, "lines"},
    {report, "counters"},
    {report, "waits"},
    {report, "waits --tree top-down"},
    {report, "locks"},
    {report, "fibers"},
    {report, "spans"},
    {report, "flows"},
    {report, "heap"},
    {report, "heap --tree top-down"},
    {report, "leaks"},
    {report, "memory"},
    {report, "calls"},
    {report, "gpu"},
    {export, "perfetto"},
    {export, "chrome"},
    {export, "pprof"},
    {export, "pprof --profile heap"},
    {export, "folded --profile waits"},
    {export, "folded --profile zones"},
    {cut, NULL},
    {diff, NULL},
    {diff, FIXTURES "/0.1.0-zones.weft"},
    {read_tables, NULL},
    {query, "SELECT * FROM (SELECT stack FROM samples UNION SELECT stack FROM allocations LIMIT 50)"
            " JOIN stacks USING (stack)"},
    {draw, "4"},
    {draw, "1000"},
    {ask, "trace?"},
    {ask, "tracks?"},
    {ask, "box?thread=1&depth=1"},
    {ask, "box?thread=1&from=1000&takes=first"},
    {ask, "assembly?name=work"},
    {ask, "plots?"},
    {ask, "zones?name=step"},
    {ask, "search?text=e"},
    {ask, "flame?profile=cpu&widths=after"},
    {ask, "flame?profile=zones&focus=0"},
    {ask, "flame?profile=peak&direction=bottom-up"},
    {ask, "functions?profile=waits&name=main"},
    {ask, "source?file=./fixture_scenes.c"},
    {explain_zone, NULL},
    {explain_frame, NULL},
    {report, "io"},
    {report, "processes"},
    {why, "--top all"},
    {why, "--zone step --slowest 3 --faster step=50%"},
    {why, "--frame main"},
    {ask, "why?thread=1&start=1000&end=90000000"},
    {export, "firefox"},
    {export, "folded --by-thread --thread *"},
    {merge, FIXTURES "/0.1.0e-waits.weft"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"text", "json", "csv"};
    struct error error;
    struct subject subject = {.path = file_holding(data, size)};
    if (!(subject.trace = trace_open(subject.path, &error)))
        return 0;
    struct choice choice = choice_of(data, size);
    int64_t end_ns = trace_end_ns(subject.trace);
    subject.from_ns = choice.is_narrow % 2 ? end_ns / 4 : 0;
    subject.to_ns = end_ns - subject.from_ns + 1;
    subject.format = formats[choice.format % COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (!choice.is_made || i == choice.use % COUNT_OF(uses))
            uses[i].run(&subject, uses[i].text);
    trace_close(subject.trace);
    return 0;
}
