#include "base/bytes.h"
#include "sketch.h"
#include "sql/query.h"
#include "tables/default_table.h"

#include <inttypes.h>

static void append_value(struct bytes *out, struct value value) {
    char *text = value.type == VALUE_NULL   ? string_copy("NULL")
                 : value.type == VALUE_TEXT ? string_copy(value.text)
                 : value.type == VALUE_REAL ? string_format("%g", value.real)
                                            : string_format("%" PRId64, value.integer);
    bytes_put(out, text, strlen(text));
    free(text);
}

// Values with "|" between them and ";" after each row, or the error.
static char *run(struct trace *trace, const char *sql) {
    struct error error;
    struct sql_query *query = sql_query_open(trace, sql, &error);
    if (!query)
        return string_copy(error.message);
    struct bytes out = {0};
    for (const struct value *row; (row = sql_query_next(query));) {
        for (size_t i = 0; i < sql_query_column_count(query); i++) {
            append_value(&out, row[i]);
            ARRAY_PUSH(&out, i + 1 < sql_query_column_count(query) ? '|' : ';');
        }
    }
    bytes_put_string(&out, sql_query_failed(query, &error) ? error.message : "");
    sql_query_close(query);
    return (char *)out.items;
}

static void expect(struct trace *trace, const char *sql, const char *expected) {
    char *result = run(trace, sql);
    assert_string_equal(result, expected);
    free(result);
}

static struct trace *small_trace(void) {
    struct sketch sketch = sketch_start();
    uint32_t thread = sketch_thread(&sketch, "main");
    sketch_process(&sketch, TRACE_KILLED, 11);
    uint32_t victim = sketch_thread(&sketch, "victim");
    uint32_t outer = sketch_site(&sketch, "outer"), inner = sketch_site(&sketch, "inner");
    sketch_begin(&sketch, thread, outer, 10);
    sketch_begin(&sketch, thread, inner, 20);
    zone_track_add_text(sketch.tracks.items[0], "note");
    zone_track_set_value(sketch.tracks.items[0], 0);
    sketch_end(&sketch, thread, 50);
    sketch_end(&sketch, thread, 100);
    sketch_begin(&sketch, victim, outer, 150);
    for (int64_t time_ns = 10; time_ns <= 90; time_ns *= 3)
        SKETCH_ADD(&sketch, TRACE_FRAME_MARKS, trace_frame_mark, time_ns, thread, outer, 0);
    SKETCH_ADD(&sketch, TRACE_COUNTERS, trace_counter, 30, thread, inner, 2.5);
    SKETCH_ADD(&sketch, TRACE_MESSAGES, trace_message, 40, victim, "hello", 0, "info", "", 0);
    SKETCH_ADD(&sketch, TRACE_STALLS, trace_stall, 21, thread, inner, 5);
    SKETCH_ADD(&sketch, TRACE_LOSSES, trace_loss, 60, 0, 7, "samples");
    uint32_t root = sketch_call(&sketch, 0, "main", NULL);
    sketch_sample(&sketch, thread, sketch_call(&sketch, root, "work", "helper"), 25);
    return sketch_finish(&sketch, 200);
}

static void tables_hold_what_was_written(void **state) {
    (void)state;
    struct trace *trace = small_trace();
    expect(trace, "SELECT process, pid, parent, command, exit_code, signal, ending FROM processes",
           "1|101|NULL|app|0|NULL|exited;2|102|1|app|NULL|11|killed;");
    expect(trace, "SELECT * FROM threads",
           "1|1|1001|main|0|200|0|NULL;2|2|1002|victim|0|200|0|NULL;");
    expect(trace, "SELECT * FROM zones ORDER BY start_ns",
           "1|outer|10|90|60|0|1|NULL|NULL|app.c|1|100|NULL|NULL|0;"
           "1|inner|20|30|30|1|1|note|0|app.c|2|50|NULL|NULL|0;"
           "2|outer|150|50|50|0|0|NULL|NULL|app.c|1|200|NULL|NULL|0;");
    expect(trace, "SELECT * FROM frames", "outer|1|10|20|1|1;outer|2|30|60|1|1;");
    expect(trace, "SELECT number FROM frames WHERE start_ns >= 30", "2;");
    expect(trace, "SELECT * FROM counters", "inner|30|2.5|1;");
    expect(trace, "SELECT * FROM messages", "2|40|hello|NULL|info|NULL|NULL;");
    expect(trace, "SELECT * FROM stalls", "1|21|5|inner;");
    expect(trace, "SELECT * FROM losses", "samples|7|NULL|60;");
    expect(trace, "SELECT * FROM modules", "1|/bin/app|ab12|NULL;");
    expect(trace,
           "SELECT depth, function, file, inlined, module FROM samples JOIN stacks USING (stack)",
           "0|helper|app.h|1|/bin/app;1|work|app.c|0|/bin/app;2|main|app.c|0|/bin/app;");
    expect(trace, "SELECT stack, function FROM stacks WHERE depth = 0", "1|main;2|helper;");
    trace_close(trace);
}

static void tables_can_be_discovered(void **state) {
    (void)state;
    struct trace *trace = small_trace();
    expect(trace, "SELECT name FROM sqlite_master WHERE name LIKE 'z%'", "zones;");
    expect(
        trace, "SELECT name, type FROM pragma_table_info('messages')",
        "thread|INTEGER;time_ns|INTEGER;text|TEXT;stack|INTEGER;severity|TEXT;file|TEXT;line|INTEGER;");
    expect(trace, "PRAGMA table_info(info)", "0|key|TEXT|0|NULL|0;1|value|TEXT|0|NULL|0;");
    expect(trace, "SELECT sum(value), x'00ff' FROM json_each('[1, 2]'); -- done", "3|00ff;");
    trace_close(trace);
}

static void only_reading_is_allowed(void **state) {
    (void)state;
    static const char *const statements[] = {"DELETE FROM zones",
                                             "INSERT INTO losses VALUES ('x', 1, 1, 1)",
                                             "UPDATE sqlite_master SET name = 'x'",
                                             "DROP TABLE zones",
                                             "CREATE TEMP TABLE copy AS SELECT * FROM zones",
                                             "ATTACH 'attached.db' AS other",
                                             "VACUUM INTO 'vacuumed.db'",
                                             "PRAGMA writable_schema = 1",
                                             "SELECT load_extension('./missing')"};
    struct trace *trace = small_trace();
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        char *result = run(trace, statements[i]);
        if (!strstr(result, "may only read"))
            fail_msg("%s gave: %s", statements[i], result);
        free(result);
    }
    assert_int_not_equal(access("attached.db", F_OK), 0);
    assert_int_not_equal(access("vacuumed.db", F_OK), 0);
    expect(trace, "SELECT 1; DROP TABLE zones", "give one SQL statement at a time");
    trace_close(trace);
}

// Each thread has `rounds` zones with one child each, and one sample inside every child.
static struct trace *busy_trace(uint32_t threads, int64_t rounds) {
    struct sketch sketch = sketch_start();
    uint32_t outer = sketch_site(&sketch, "outer");
    uint32_t inner[] = {sketch_site(&sketch, "even"), sketch_site(&sketch, "Odd"),
                        sketch_site(&sketch, "3")};
    uint32_t root = sketch_call(&sketch, 0, "main", NULL);
    uint32_t leaves[] = {root, sketch_call(&sketch, root, "work", "helper")};
    for (uint32_t thread = 1; thread <= threads; thread++) {
        sketch_thread(&sketch, "worker");
        for (int64_t round = 0; round < rounds; round++) {
            int64_t start_ns = round * 100 + thread % 7;
            sketch_begin(&sketch, thread, outer, start_ns);
            sketch_zone(&sketch, thread, inner[round % 3], start_ns + 10,
                        start_ns + 20 + round % 9);
            sketch_end(&sketch, thread, start_ns + 50);
            sketch_sample(&sketch, thread, leaves[round % 2], start_ns + 15);
        }
    }
    return sketch_finish(&sketch, rounds * 100 + 100);
}

// SQLite's own answer, from plain copies of the tables, is the reference.
static void expect_as_without_pushdown(struct trace *trace, const char *sql) {
    char *on_copies = string_format("WITH zones AS MATERIALIZED (SELECT * FROM main.zones),"
                                    " samples AS MATERIALIZED (SELECT * FROM main.samples),"
                                    " stacks AS MATERIALIZED (SELECT * FROM main.stacks),"
                                    " threads AS MATERIALIZED (SELECT * FROM main.threads) %s",
                                    sql);
    char *expected = run(trace, on_copies), *result = run(trace, sql);
    if (strcmp(result, expected) != 0 || strstr(result, "SQL:"))
        fail_msg("%s gave %s instead of %s", sql, result, expected);
    free(result);
    free(expected);
    free(on_copies);
}

static void filters_change_no_answer(void **state) {
    (void)state;
    static const char *const columns[] = {"thread", "start_ns", "end_ns"};
    static const char *const operators[] = {"=", "<", "<=", ">", ">="};
    static const char *const values[] = {"2",     "151",  "111",        "110.5",
                                         "111.0", "-1",   "'111'",      "'x'",
                                         "NULL",  "1e30", "4294967298", "9223372036854775807"};
    struct trace *trace = busy_trace(3, 5);
    for (size_t i = 0; i < COUNT_OF(columns) * COUNT_OF(operators) * COUNT_OF(values); i++) {
        char *sql = string_format("SELECT count(*), sum(start_ns) FROM zones WHERE %s %s %s",
                                  columns[i % COUNT_OF(columns)],
                                  operators[i / COUNT_OF(columns) % COUNT_OF(operators)],
                                  values[i / COUNT_OF(columns) / COUNT_OF(operators)]);
        expect_as_without_pushdown(trace, sql);
        free(sql);
    }
    trace_close(trace);
}

static void indexes_change_no_answer(void **state) {
    (void)state;
    static const char *const queries[] = {
        "SELECT count(*) FROM zones WHERE thread = 2 OR start_ns = 101 OR start_ns < 300",
        "SELECT count(*) FROM zones WHERE thread IN (1, 3, 99) AND name IN ('outer', 'Odd')",
        "SELECT count(*), sum(b.dur_ns) FROM zones a JOIN zones b USING (name, thread)",
        "SELECT count(*) FROM zones a JOIN zones b ON a.name = lower(b.name) COLLATE NOCASE",
        "SELECT count(*) FROM zones a CROSS JOIN zones b ON b.name = a.thread",
        "SELECT count(*) FROM zones a CROSS JOIN zones b ON b.line = a.name",
        "SELECT count(*) FROM zones a CROSS JOIN zones b"
        " ON b.start_ns = a.start_ns OR b.dur_ns = a.self_ns",
        "SELECT count(*), count(s.thread) FROM zones z LEFT JOIN samples s ON s.thread = z.thread"
        " AND s.time_ns BETWEEN z.start_ns + 6 AND z.end_ns",
        "SELECT count(*), sum(depth) FROM samples s LEFT JOIN zones z ON z.thread = s.thread"
        " AND z.start_ns <= s.time_ns AND z.end_ns > s.time_ns",
        "SELECT function, count(*) FROM samples JOIN stacks USING (stack) WHERE depth < 2"
        " GROUP BY 1",
        "SELECT sum((SELECT max(dur_ns) FROM zones b WHERE b.name = a.name)) FROM zones a",
    };
    struct trace *trace = busy_trace(3, 40);
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        expect_as_without_pushdown(trace, queries[i]);
    trace_close(trace);
}

// With a scan of the file per outer row, each of these would take many minutes.
static void large_joins_finish(void **state) {
    (void)state;
    struct trace *trace = busy_trace(20000, 1);
    expect(trace, "SELECT count(*) FROM threads LEFT JOIN zones USING (thread)", "40000;");
    expect(trace,
           "SELECT sum((SELECT count(*) FROM samples s WHERE s.thread = t.thread)) FROM threads t",
           "20000;");
    trace_close(trace);
    trace = busy_trace(1, 30000);
    expect(trace,
           "SELECT count(*) FROM samples s JOIN zones z ON z.thread = s.thread"
           " AND s.time_ns BETWEEN z.start_ns AND z.start_ns + z.dur_ns",
           "60000;");
    trace_close(trace);
}

static void a_join_by_thread_reads_the_table_only_so_often(void **state) {
    (void)state;
    enum { THREADS = 200, SAMPLES = 400000 };
    struct sketch sketch = sketch_start();
    while (sketch_thread(&sketch, "worker") < THREADS)
        continue;
    for (uint32_t i = 0; i < SAMPLES; i++)
        sketch_sample(&sketch, 1 + i % THREADS, 0, i);
    struct trace *trace = sketch_finish(&sketch, SAMPLES);
    expect(trace, "SELECT count(*) FROM threads CROSS JOIN samples USING (thread)", "400000;");
    assert_in_range(trace_events_loaded(trace) / SAMPLES, 1, 40);
    trace_close(trace);
}

static void a_table_of_definitions_can_have_the_default_columns(void **state) {
    (void)state;
    struct sketch sketch = sketch_start();
    SKETCH_ADD(&sketch, TRACE_POOLS, trace_pool, 1, TRACE_POOL_MALLOC, 0, "malloc");
    SKETCH_ADD(&sketch, TRACE_POOLS, trace_pool, 2, TRACE_POOL_CUSTOM, 512, "arena");
    struct table_source source = {.trace = sketch_finish(&sketch, 1)};
    struct table_column columns[4];
    struct table pools = default_table(TRACE_POOLS, columns);
    assert_int_equal(columns[0].role, ROLE_ID);
    assert_string_equal(columns[2].name, "sample_bytes");
    void *scan =
        pools.scanner->open(&pools, &source, &(struct table_bounds){.of[ROLE_ID] = {2, 9}});
    const void *row = pools.scanner->next(scan);
    assert_int_equal(table_value(&pools, source.trace, row, 2).integer, 512);
    assert_string_equal(table_value(&pools, source.trace, row, 3).text, "arena");
    assert_null(pools.scanner->next(scan));
    pools.scanner->close(scan);
    trace_close(source.trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_hold_what_was_written),
        cmocka_unit_test(tables_can_be_discovered),
        cmocka_unit_test(a_table_of_definitions_can_have_the_default_columns),
        cmocka_unit_test(only_reading_is_allowed),
        cmocka_unit_test(filters_change_no_answer),
        cmocka_unit_test(indexes_change_no_answer),
        cmocka_unit_test(large_joins_finish),
        cmocka_unit_test(a_join_by_thread_reads_the_table_only_so_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
