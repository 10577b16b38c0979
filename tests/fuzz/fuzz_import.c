// The importers. An input is a file in any of their formats, maybe compressed.
// It is either refused with a reason, or gives a sound trace that has what the importer counted.
#include "support.h"

#include "base/memory.h"
#include "convert/import.h"
#include "convert/import/source.h"
#include "trace/zones.h"

#include <ctype.h>

// Blanks are put in front of an input with this mark, until a chunk ends where the mark stood.
static const char chunk_end[] = "<chunk>";

static struct bytes file_of(const uint8_t *data, size_t size) {
    struct bytes file = {0};
    ARRAY_RESERVE(&file, 1);
    const uint8_t *mark = memmem(data, size, chunk_end, strlen(chunk_end));
    if (mark && mark - data < SOURCE_CHUNK_BYTES) {
        size_t before = (size_t)(mark - data);
        ARRAY_EXTEND(&file, SOURCE_CHUNK_BYTES - before);
        memset(file.items, ' ', file.count);
        file.items[file.count - 1] = '\n';
        bytes_put(&file, data, before);
        data += before + strlen(chunk_end);
        size -= before + strlen(chunk_end);
    }
    bytes_put(&file, data, size);
    return file;
}

// A count in folded stacks rightly becomes up to ten million samples, which takes seconds.
static bool has_large_count(const uint8_t *data, size_t size) {
    char *text = string_copy_bytes((const char *)data, size), *rest = text, *end;
    bool is_found = false, is_json = strncmp(text, "{\"", 2) == 0 || strncmp(text, "[{", 2) == 0;
    while (rest && !is_found && !is_json) {
        const char *line = strsep(&rest, "\r\n"), *word = line + strlen(line);
        while (word > line && !isspace((unsigned char)word[-1]))
            word--;
        double count = strtod(word, &end);
        is_found = !*end && count > 1e4 && count <= 1e7;
    }
    free(text);
    return is_found;
}

__attribute__((format(printf, 1, 2))) static void ignore_warning(const char *format, ...) {
    (void)format;
}

static void check_trace(const char *path, const struct import_result *result) {
    struct trace *trace = open_sound_trace(path);
    CHECK(trace_row_count(trace, TRACE_SAMPLES) == result->samples);
    CHECK(trace_zone_count(trace) == result->zones);
    trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (has_large_count(data, size))
        return 0;
    setenv("PATH", "/nonexistent", true); // perf is not what is tested here
    struct bytes content = file_of(data, size);
    FILE *file = fmemopen(content.items, content.count, "rb");
    const char *path = file_holding(NULL, 0);
    struct trace_writer *writer = trace_writer_open(fopen(path, "wb"), path);
    struct import_result result;
    struct error error = {""};
    bool is_read = trace_import(file, "input", writer,
                                &(struct import_options){.warn = ignore_warning}, &result, &error);
    CHECK(is_read || *error.message);
    CHECK(trace_writer_close(writer, result.end_ns, &error));
    if (is_read)
        check_trace(path, &result);
    fclose(file);
    ARRAY_FREE(&content);
    return 0;
}
