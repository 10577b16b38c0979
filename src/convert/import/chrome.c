// Feeds a JSON file to the parser, and forgives what a writer that crashed leaves behind.
#include "convert/import/chrome_parser.h"
#include "convert/import/formats.h"

#include <inttypes.h>

struct position {
    uint64_t bytes, line, line_start;
};

struct feeder {
    struct chrome_parser parser;
    yajl_handle yajl;
    yajl_callbacks callbacks;
    struct position position;      // of the next byte to feed
    struct position last_progress; // of the last chunk that ended a token
    bool is_in_padding;
};

// A fresh parser is told where in the file it is by a text that it reads in silence.
static void restart(struct feeder *feeder, const char *opening) {
    if (feeder->yajl)
        yajl_free(feeder->yajl);
    feeder->callbacks = (yajl_callbacks){0};
    feeder->yajl = yajl_alloc(&feeder->callbacks, NULL, &feeder->parser);
    yajl_config(feeder->yajl, yajl_dont_validate_strings, 1);
    yajl_config(feeder->yajl, yajl_allow_multiple_values, 1);
    yajl_config(feeder->yajl, yajl_allow_comments, 1);
    yajl_parse(feeder->yajl, (const unsigned char *)opening, strlen(opening));
    feeder->callbacks = chrome_parser_callbacks;
}

static void advance(struct position *position, struct chunk *chunk, size_t size) {
    const char *end = chunk->bytes + size;
    for (const char *next = chunk->bytes; (next = memchr(next, '\n', (size_t)(end - next)));) {
        position->line++;
        position->line_start = position->bytes + (uint64_t)(++next - chunk->bytes);
    }
    position->bytes += size;
    *chunk = (struct chunk){chunk->bytes + size, chunk->size - size};
}

static bool refuse(const struct feeder *feeder, struct position at, const char *cause,
                   struct error *error) {
    return error_set(error, "%s, line %" PRIu64 ", column %" PRIu64 " (byte %" PRIu64 "): %.*s",
                     feeder->parser.translator.importer->path, at.line + 1,
                     at.bytes - at.line_start + 1, at.bytes, (int)strcspn(cause, "\n"), cause);
}

static bool refuse_as_yajl_does(const struct feeder *feeder, struct error *error) {
    unsigned char *message = yajl_get_error(feeder->yajl, false, NULL, 0);
    refuse(feeder, feeder->position,
           feeder->parser.fault ? feeder->parser.fault : (const char *)message, error);
    yajl_free_error(feeder->yajl, message);
    return false;
}

// After a power cut, or from a file that was mapped, the end may be filled with zeroes.
static bool strip_padding(struct feeder *feeder, struct chunk *chunk, struct error *error) {
    size_t size = chunk->size;
    while (chunk->size && !chunk->bytes[chunk->size - 1])
        chunk->size--;
    if (feeder->is_in_padding && chunk->size)
        return refuse(feeder, feeder->position, "there are NUL bytes in the text", error);
    feeder->is_in_padding = chunk->size < size;
    return true;
}

static bool feed(struct feeder *feeder, struct chunk chunk, struct error *error) {
    const struct chrome_parser *parser = &feeder->parser;
    uint64_t tokens = parser->tokens, last_restart = UINT64_MAX;
    while (yajl_parse(feeder->yajl, (const unsigned char *)chunk.bytes, chunk.size) !=
           yajl_status_ok) {
        size_t consumed = yajl_get_bytes_consumed(feeder->yajl);
        advance(&feeder->position, &chunk, consumed - (consumed > 0));
        bool is_after_last_comma = *chunk.bytes == ']' && !parser->event_depth &&
                                   parser->list_depth && parser->depth == parser->list_depth;
        if (!is_after_last_comma || last_restart == feeder->position.bytes)
            return refuse_as_yajl_does(feeder, error);
        last_restart = feeder->position.bytes;
        restart(feeder, parser->list_depth == 1 ? "[" : "{\"\":[");
    }
    advance(&feeder->position, &chunk, chunk.size);
    if (parser->tokens != tokens)
        feeder->last_progress = feeder->position;
    if (feeder->position.bytes - feeder->last_progress.bytes >= IMPORT_LONGEST_STRING)
        return refuse(feeder, feeder->last_progress, "a string here is longer than 16 MiB", error);
    return importer_can_go_on(parser->translator.importer, error);
}

static bool finish(struct feeder *feeder, struct error *error) {
    struct chrome_parser *parser = &feeder->parser;
    struct importer *importer = parser->translator.importer;
    if (!parser->has_found_events)
        return error_set(error, "%s is JSON, but has no \"traceEvents\"%s", importer->path,
                         parser->depth ? " before it is cut short" : "");
    importer->faults[FAULT_CUT_EVENT] += parser->event_depth != 0;
    if (parser->depth)
        importer_note(importer, "the JSON is not closed, so the file may be cut short");
    else if (yajl_complete_parse(feeder->yajl) != yajl_status_ok)
        return refuse_as_yajl_does(feeder, error);
    chrome_translator_explain(&parser->translator);
    return true;
}

bool chrome_read(struct importer *importer, struct source *source, struct error *error) {
    struct feeder feeder = {.parser.translator.importer = importer};
    restart(&feeder, "");
    struct chunk chunk;
    bool is_read;
    while ((is_read = source_read(source, &chunk, error)) && chunk.size)
        if (!(is_read = strip_padding(&feeder, &chunk, error) && feed(&feeder, chunk, error)))
            break;
    is_read = is_read && finish(&feeder, error);
    yajl_free(feeder.yajl);
    chrome_parser_free(&feeder.parser);
    return is_read;
}
