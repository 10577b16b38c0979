// Feeds a JSON file to the parser, and forgives what a writer that crashed, or used printf, leaves.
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

static void read_silently(struct feeder *feeder, const char *text) {
    yajl_parse(feeder->yajl, (const unsigned char *)text, strlen(text));
}

// A fresh yajl is told where in the file it is: at the start of the innermost container, or after a
// value in it.
static void restart(struct feeder *feeder, bool is_after_value) {
    const struct chrome_parser *parser = &feeder->parser;
    if (feeder->yajl)
        yajl_free(feeder->yajl);
    feeder->callbacks = (yajl_callbacks){0};
    feeder->yajl = yajl_alloc(&feeder->callbacks, NULL, &feeder->parser);
    yajl_config(feeder->yajl, yajl_dont_validate_strings, 1);
    yajl_config(feeder->yajl, yajl_allow_multiple_values, 1);
    yajl_config(feeder->yajl, yajl_allow_comments, 1);
    for (unsigned level = 0; level < parser->depth; level++) {
        bool has_member = is_after_value || level + 1 < parser->depth;
        read_silently(feeder, parser->brackets[level] == '[' ? "[" : has_member ? "{\"\":" : "{");
    }
    read_silently(feeder, is_after_value ? "null" : "");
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

// As Python and printf write what is not finite. 0 if the text starts with no such thing.
static size_t length_of_odd_number(const char *text) {
    static const char *const words[] = {"infinity", "inf", "nan"};
    size_t sign = *text == '-';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncasecmp(text + sign, words[i], strlen(words[i])) == 0)
            return sign + strlen(words[i]);
    return 0;
}

static bool has_stopped_in_string(const struct feeder *feeder) {
    unsigned char *message = yajl_get_error(feeder->yajl, false, NULL, 0);
    bool is_inside = strstr((const char *)message, "inside");
    yajl_free_error(feeder->yajl, message);
    return is_inside;
}

// The chunk starts where yajl stopped. Gets past an odd number, or a comma before a closing
// bracket.
static bool recover(struct feeder *feeder, struct chunk *chunk) {
    struct chrome_parser *parser = &feeder->parser;
    if (parser->fault || !parser->depth || has_stopped_in_string(feeder))
        return false;
    bool is_in_array = parser->brackets[parser->depth - 1] == '[';
    bool is_after_key = parser->tokens == parser->tokens_at_key;
    size_t length = length_of_odd_number(chunk->bytes);
    if (length ? !is_in_array && !is_after_key
               : is_after_key || *chunk->bytes != (is_in_array ? ']' : '}'))
        return false;
    if (length)
        chrome_parser_callbacks.yajl_number(parser, chunk->bytes, length);
    advance(&feeder->position, chunk, length);
    restart(feeder, length);
    return true;
}

static bool feed(struct feeder *feeder, struct chunk chunk, struct error *error) {
    const struct chrome_parser *parser = &feeder->parser;
    uint64_t tokens = parser->tokens;
    while (yajl_parse(feeder->yajl, (const unsigned char *)chunk.bytes, chunk.size) !=
           yajl_status_ok) {
        size_t consumed = yajl_get_bytes_consumed(feeder->yajl);
        advance(&feeder->position, &chunk, consumed - (consumed > 0));
        if (!recover(feeder, &chunk))
            return refuse_as_yajl_does(feeder, error);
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
    const char *format = json_profiles_format(&parser->profiles);
    if (!parser->has_found_events && !format)
        return error_set(
            error, "%s is JSON, but has no \"traceEvents\", nor a profile of V8 or speedscope%s",
            importer->path, parser->depth ? ", before it is cut short" : "");
    if (!parser->has_found_events)
        importer->result.format = format;
    importer->faults[FAULT_CUT_EVENT] += parser->event_depth != 0;
    if (parser->depth)
        importer_note(importer, "the JSON is not closed, so the file may be cut short");
    else if (yajl_complete_parse(feeder->yajl) != yajl_status_ok)
        return refuse_as_yajl_does(feeder, error);
    json_profiles_finish(&parser->profiles);
    chrome_translator_explain(&parser->translator);
    return true;
}

bool chrome_read(struct importer *importer, struct source *source, struct error *error) {
    struct feeder feeder = {
        .parser = {.translator.importer = importer, .profiles.importer = importer}};
    restart(&feeder, false);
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
