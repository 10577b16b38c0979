#include "convert/import/lines.h"

#include <inttypes.h>

struct splitter {
    struct importer *importer;
    line_reader *read;
    void *context;
    struct bytes partial; // the start of a line that the last chunk did not end
    uint64_t number;      // of the line being read, from 1
};

void line_trim(char *line, size_t length) {
    while (length &&
           (line[length - 1] == ' ' || line[length - 1] == '\t' || line[length - 1] == '\r'))
        length--;
    line[length] = '\0';
}

bool line_is_comment(const char *line) {
    return (line[0] == '#' && (!line[1] || line[1] == ' ')) || strncmp(line, "// ", 3) == 0;
}

static void take_line(struct splitter *splitter, char *line, size_t length) {
    if (splitter->importer->refusal)
        return;
    bool is_text = !memchr(line, '\0', length);
    line_trim(line, length);
    bool is_taken = is_text && (line_is_comment(line) || splitter->read(splitter->context, line));
    if (!is_taken && !splitter->importer->faults[FAULT_UNREADABLE_LINE]++)
        importer_note(splitter->importer, "line %" PRIu64 " is the first that could not be read",
                      splitter->number);
    splitter->number += !splitter->importer->refusal;
}

static bool is_within_limits(const struct splitter *splitter, struct error *error) {
    const struct importer *importer = splitter->importer;
    return !importer->refusal || error_set(error, "%s, line %" PRIu64 ": %s", importer->path,
                                           splitter->number, importer->refusal);
}

static void take_partial(struct splitter *splitter) {
    ARRAY_PUSH(&splitter->partial, '\0');
    take_line(splitter, (char *)splitter->partial.items, splitter->partial.count - 1);
    splitter->partial.count = 0;
}

static bool split(struct splitter *splitter, struct chunk chunk, struct error *error) {
    char *line = chunk.bytes, *limit = line + chunk.size;
    for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
        if (splitter->partial.count) {
            bytes_put(&splitter->partial, line, (size_t)(end - line));
            take_partial(splitter);
        } else {
            take_line(splitter, line, (size_t)(end - line));
        }
    }
    bytes_put(&splitter->partial, line, (size_t)(limit - line));
    if (!is_within_limits(splitter, error))
        return false;
    if (splitter->partial.count > IMPORT_LONGEST_STRING)
        return error_set(error, "%s, line %" PRIu64 ": the line is longer than %d MiB",
                         splitter->importer->path, splitter->number, IMPORT_LONGEST_STRING >> 20);
    return importer_can_go_on(splitter->importer, error);
}

bool lines_read(struct importer *importer, struct source *source, line_reader *read, void *context,
                struct error *error) {
    struct splitter splitter = {importer, read, context, .number = 1};
    struct chunk chunk;
    bool is_read;
    do
        is_read = source_read(source, &chunk, error) && split(&splitter, chunk, error);
    while (is_read && chunk.size);
    if (is_read && splitter.partial.count)
        take_partial(&splitter);
    ARRAY_FREE(&splitter.partial);
    return is_read && is_within_limits(&splitter, error);
}
