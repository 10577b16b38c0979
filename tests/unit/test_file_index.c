// A large file opens through its indexes, and as well without them.
#include "unit.h"

#include "base/memory.h"
#include "trace/file_index.h"
#include "trace/reader.h"
#include "trace/writer.h"

#include <string.h>
#include <unistd.h>

enum { MESSAGES = 16000, TEXT_BYTES = 4000 };

#define PATH "indexed.weft"

struct layout {
    ARRAY(long) indexes, messages; // the offsets of their blocks
};

static struct layout write_trace(void) {
    struct trace_writer *writer = trace_writer_open(fopen(PATH, "wb"), PATH);
    uint64_t random = 1;
    char text[TEXT_BYTES + 1] = "";
    for (int64_t time_ns = 0; time_ns < MESSAGES; time_ns++) {
        for (size_t i = 0; i < TEXT_BYTES; i++)
            text[i] = (char)(random_next(&random) | 1);
        trace_writer_add(writer, TRACE_MESSAGES,
                         &(struct trace_message){.time_ns = time_ns, .text = text});
    }
    struct error error;
    assert_true(trace_writer_close(writer, MESSAGES, &error));

    struct layout layout = {0};
    FILE *file = fopen(PATH, "rb");
    struct block_header header = {0};
    for (long offset = FILE_HEADER_BYTES; header.type != BLOCK_END;
         offset += BLOCK_HEADER_BYTES + (long)header.size) {
        uint8_t bytes[BLOCK_HEADER_BYTES];
        fseek(file, offset, SEEK_SET);
        assert_int_equal(fread(bytes, 1, sizeof bytes, file), sizeof bytes);
        assert_true(block_header_decode(bytes, &header));
        if (header.type == BLOCK_INDEX)
            ARRAY_PUSH(&layout.indexes, offset);
        if (header.type == TRACE_MESSAGES)
            ARRAY_PUSH(&layout.messages, offset);
    }
    fclose(file);
    assert_int_equal(layout.indexes.count, 3);
    return layout;
}

static void flip_byte(long offset) {
    FILE *file = fopen(PATH, "r+b");
    fseek(file, offset, SEEK_SET);
    int byte = getc(file);
    fseek(file, offset, SEEK_SET);
    putc(~byte, file);
    fclose(file);
}

// They must be the first ones, in order.
static int64_t read_messages(const char *warning) {
    struct error error;
    struct trace *trace = trace_open(PATH, &error);
    int64_t count = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_MESSAGES, &TRACE_EVERYTHING);
    for (const struct trace_message *row; (row = trace_rows_next(rows));)
        assert_int_equal(row->time_ns, count++);
    trace_rows_close(rows);
    if (warning)
        assert_non_null(strstr(trace_warning(trace, 0), warning));
    assert_null(trace_warning(trace, warning != NULL));
    trace_close(trace);
    return count;
}

static void an_index_and_the_headers_stand_in_for_each_other(void **state) {
    (void)state;
    struct layout layout = write_trace();
    assert_int_equal(read_messages(NULL), MESSAGES);
    const struct {
        long offset;
        const char *warning;
    } faults[] = {{layout.messages.items[3], NULL},
                  {layout.indexes.items[1] + BLOCK_HEADER_BYTES + 20, "damaged block"},
                  {layout.indexes.items[1] + 17, "damaged block"},
                  {layout.indexes.items[2], "damaged block"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        flip_byte(faults[i].offset);
        assert_int_equal(read_messages(faults[i].warning), MESSAGES);
        flip_byte(faults[i].offset);
    }
    assert_int_equal(truncate(PATH, layout.indexes.items[2] + BLOCK_HEADER_BYTES + 1), 0);
    int64_t kept = read_messages("incomplete");
    assert_in_range(kept, MESSAGES * 3 / 4, MESSAGES - 1);
    assert_int_equal(truncate(PATH, layout.indexes.items[2]), 0);
    assert_int_equal(read_messages("incomplete"), kept);
    unlink(PATH);
    ARRAY_FREE(&layout.indexes);
    ARRAY_FREE(&layout.messages);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_and_the_headers_stand_in_for_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
