// JSON, indented, with each row of a table on a line of its own.
#include "base/text.h"
#include "cli/output/renderer.h"

#include <math.h>
#include <stdio.h>

struct json {
    struct document document;
    ARRAY(char) closers; // of the open objects and lists
    bool has_members;    // the innermost of them
};

static void put_escape(uint32_t character) {
    if (character == '"' || character == '\\')
        printf("\\%c", (char)character);
    else if (character == '\n')
        fputs("\\n", stdout);
    else
        printf("\\u%04x", character == TEXT_INVALID ? 0xfffd : character);
}

static bool needs_escape(uint32_t character) {
    return character == '"' || character == '\\' || character == TEXT_INVALID ||
           text_is_control(character);
}

static void put_string(const char *text) {
    const char *pending = text;
    putchar('"');
    while (*text) {
        uint32_t character;
        size_t length = text_decode(text, &character);
        if (needs_escape(character)) {
            fwrite(pending, 1, (size_t)(text - pending), stdout);
            put_escape(character);
            pending = text + length;
        }
        text += length;
    }
    fputs(pending, stdout);
    putchar('"');
}

static void put_value(struct value value) {
    if (value.type == VALUE_TEXT)
        put_string(value.text);
    else if (value.type == VALUE_NULL || (value.type == VALUE_REAL && !isfinite(value.real)))
        fputs("null", stdout);
    else
        fputs(format_bare_number(value).text, stdout);
}

static void put_key(const char *key) {
    put_string(key);
    fputs(": ", stdout);
}

static void start_line(const struct json *json) {
    putchar('\n');
    for (size_t i = 0; i < json->closers.count; i++)
        fputs("  ", stdout);
}

static void start_member(struct json *json, const char *key) {
    if (json->has_members)
        putchar(',');
    if (json->closers.count)
        start_line(json);
    if (key)
        put_key(key);
    json->has_members = true;
}

static void begin(struct document *document, const char *key, bool is_list) {
    struct json *json = (struct json *)document;
    start_member(json, key);
    putchar(is_list ? '[' : '{');
    ARRAY_PUSH(&json->closers, is_list ? ']' : '}');
    json->has_members = false;
}

static void end(struct document *document) {
    struct json *json = (struct json *)document;
    char closer = json->closers.items[--json->closers.count];
    if (json->has_members)
        start_line(json);
    putchar(closer);
    json->has_members = true;
    if (!json->closers.count)
        putchar('\n');
}

static void field(struct document *document, const char *key, struct value value) {
    start_member((struct json *)document, key);
    put_value(value);
}

static void begin_table(struct document *document, const char *key) {
    begin(document, key, true);
}

static void row(struct document *document, const struct value *values) {
    start_member((struct json *)document, NULL);
    putchar('{');
    const char *separator = "";
    for (size_t i = 0; i < document->column_count; i++) {
        if (!document->columns[i].key)
            continue;
        fputs(separator, stdout);
        put_key(document->columns[i].key);
        put_value(values[i]);
        separator = ", ";
    }
    putchar('}');
}

static void release(struct document *document) {
    ARRAY_FREE(&((struct json *)document)->closers);
}

struct document *json_document_open(void) {
    static const struct renderer renderer = {.begin = begin,
                                             .end = end,
                                             .field = field,
                                             .begin_table = begin_table,
                                             .row = row,
                                             .end_table = end,
                                             .release = release};
    struct json *json = memory_zeroed(1, sizeof *json);
    json->document.renderer = &renderer;
    return &json->document;
}
