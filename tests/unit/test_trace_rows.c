// Seeded round trips of every table through the row codec, and through a file.
#include "sketch.h"
#include "trace/row_codec.h"

#include <math.h>

static uint64_t random_integer(uint64_t *random) {
    uint64_t value = random_next(random) >> random_below(random, 64);
    return random_below(random, 4) ? value : -value;
}

static void fill_field(const struct field *field, char *place, uint64_t *random) {
    static const char *const texts[] = {"", "a", "line\nbreak", "\xff\xfe", "a longer name"};
    static const double reals[] = {0, -1, 0.1, 0x1p53, -0x1p53, 0x1p53 - 1, 1e300, INFINITY, NAN};
    uint64_t wide = random_integer(random);
    uint32_t narrow = (uint32_t)wide;
    const void *source = field->size == sizeof narrow ? (const void *)&narrow : &wide;
    if (field->coding == FIELD_TEXT)
        source = &texts[random_below(random, COUNT_OF(texts))];
    else if (field->coding == FIELD_REAL)
        source = &reals[random_below(random, COUNT_OF(reals))];
    memcpy(place, source, field->size);
}

static union any_row random_row(const struct schema *schema, uint64_t *random) {
    union any_row row = {.bytes = {0}};
    for (size_t i = 0; i < schema->field_count; i++)
        fill_field(&schema->fields[i], row.bytes + schema->fields[i].offset, random);
    return row;
}

static void assert_same_row(const struct schema *schema, const union any_row *got,
                            const union any_row *wanted) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const char *texts[2];
        if (field->coding != FIELD_TEXT) {
            assert_memory_equal(got->bytes + field->offset, wanted->bytes + field->offset,
                                field->size);
            continue;
        }
        memcpy(&texts[0], got->bytes + field->offset, sizeof *texts);
        memcpy(&texts[1], wanted->bytes + field->offset, sizeof *texts);
        assert_string_equal(texts[0], texts[1]);
    }
}

static void pack_random_rows(const struct schema *schema, uint64_t random, size_t count,
                             struct bytes *payload) {
    struct bytes columns[BLOCK_MAX_COLUMNS] = {{0}};
    struct row_history history = {{0}};
    while (count--) {
        union any_row row = random_row(schema, &random);
        row_encode(schema, &row, &history, columns);
    }
    struct column_packer packer = {0};
    columns_pack(&packer, columns, schema->field_count, (uint32_t)random, payload);
    column_packer_free(&packer);
    columns_free(columns, BLOCK_MAX_COLUMNS);
}

static void check_round_trip(const struct schema *schema, uint64_t random) {
    size_t count = random_below(&random, 300);
    struct bytes payload = {0};
    pack_random_rows(schema, random, count, &payload);
    struct column_unpacker unpacker = {0};
    assert_true(columns_unpack(&unpacker, &payload));
    struct row_history history = {{0}};
    union any_row got = {.bytes = {0}}, batch[40];
    for (uint64_t sizes = random; count;) {
        size_t asked = 1 + random_below(&sizes, COUNT_OF(batch));
        size_t whole = rows_decode(schema, &unpacker, &history, batch, asked);
        assert_int_equal(whole, asked < count ? asked : count);
        for (size_t i = 0; i < whole; i++, count--) {
            union any_row wanted = random_row(schema, &random);
            memcpy(&got, (char *)batch + i * schema->row_size, schema->row_size);
            assert_same_row(schema, &got, &wanted);
        }
    }
    assert_false(row_decode(schema, &unpacker, &history, &got));
    column_unpacker_free(&unpacker);
    ARRAY_FREE(&payload);
}

static void for_each_schema_and_seed(void (*check)(const struct schema *schema, uint64_t random)) {
    for (uint64_t seed = 0; seed < seed_count(20); seed++)
        for (unsigned table = 0; table < TRACE_TABLE_LIMIT; table++)
            if (schema_of(table))
                check(schema_of(table), seed * TRACE_TABLE_LIMIT + table);
}

static void random_rows_round_trip(void **state) {
    (void)state;
    for_each_schema_and_seed(check_round_trip);
}

// Makes about half of the fields vary. `storage` gets the values of each.
static size_t vary_fields(const struct schema *schema, union any_row *rows, size_t count,
                          uint64_t *random, struct varying_field *varying, struct bytes *storage) {
    size_t varied = 0;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        if (field->coding == FIELD_REAL || random_below(random, 2))
            continue;
        struct bytes *values = &storage[varied];
        for (union any_row *row = rows; row < rows + count; row++) {
            fill_field(field, row->bytes + field->offset, random);
            if (field->coding == FIELD_TEXT)
                bytes_put_string(values, field_text(field, row));
            else
                bytes_put(values, &(uint64_t){field_load(field, row)}, sizeof(uint64_t));
        }
        varying[varied++] = (struct varying_field){field->offset, (const void *)values->items,
                                                   (const char *)values->items, values->count};
    }
    return varied;
}

static void check_alike_rows(const struct schema *schema, uint64_t random) {
    struct bytes got[BLOCK_MAX_COLUMNS] = {{0}}, wanted[BLOCK_MAX_COLUMNS] = {{0}};
    struct row_history got_history = {{0}}, wanted_history = {{0}};
    for (int batch = 0; batch < 4; batch++) {
        union any_row model = random_row(schema, &random), rows[8];
        size_t count = 1 + random_below(&random, COUNT_OF(rows));
        for (size_t i = 0; i < count; i++)
            rows[i] = model;
        struct varying_field varying[BLOCK_MAX_COLUMNS];
        struct bytes storage[BLOCK_MAX_COLUMNS] = {{0}};
        size_t varied = vary_fields(schema, rows, count, &random, varying, storage);
        rows_encode_alike(schema, &(struct alike_rows){count, &model, varying, varied, 0},
                          &got_history, got);
        for (size_t i = 0; i < count; i++)
            row_encode(schema, &rows[i], &wanted_history, wanted);
        columns_free(storage, BLOCK_MAX_COLUMNS);
    }
    for (size_t i = 0; i < schema->field_count; i++) {
        assert_int_equal(got[i].count, wanted[i].count);
        assert_memory_equal(got[i].items, wanted[i].items, wanted[i].count);
    }
    columns_free(got, BLOCK_MAX_COLUMNS);
    columns_free(wanted, BLOCK_MAX_COLUMNS);
}

static void alike_rows_are_encoded_like_single_ones(void **state) {
    (void)state;
    for_each_schema_and_seed(check_alike_rows);
}

static void filters_select_rows_across_blocks(void **state) {
    (void)state;
    struct sketch sketch = sketch_start();
    sketch_thread(&sketch, "odd");
    sketch_thread(&sketch, "even");
    for (int64_t time_ns = 0; time_ns < 300000; time_ns++)
        SKETCH_ADD(&sketch, TRACE_STALLS, trace_stall, time_ns, 2 - time_ns % 2, 0, time_ns * 3);
    struct trace *trace = sketch_finish(&sketch, 300000);
    struct trace_filter filter = {100001, 250001, .thread = 1};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_STALLS, &filter);
    int64_t expected_ns = filter.from_ns;
    for (const struct trace_stall *stall; (stall = trace_rows_next(rows)); expected_ns += 2) {
        assert_int_equal(stall->time_ns, expected_ns);
        assert_int_equal(stall->dur_ns, expected_ns * 3);
    }
    assert_int_equal(expected_ns, filter.to_ns);
    trace_rows_close(rows);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rows_round_trip),
                                       cmocka_unit_test(alike_rows_are_encoded_like_single_ones),
                                       cmocka_unit_test(filters_select_rows_across_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
