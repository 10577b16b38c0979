// JSON, indented, with each row of a table on a line of its own.
#include "base/text.h"
#include "cli/output/renderer.h"

#include <math.h>
#include <stdio.h>

struct json {
    struct document document;
    FILE *out;
    struct bytes quoted;
    ARRAY(char) closers; // of the open objects and lists
    bool has_members;    // the innermost of them
};

static void put_string(struct json *json, const char *text) {
    json->quoted.count = 0;
    text_put_json(&json->quoted, text);
    fwrite(json->quoted.items, 1, json->quoted.count, json->out);
}

static void put_value(struct json *json, struct value value) {
    if (value.type == VALUE_TEXT)
        put_string(json, value.text);
    else if (value.type == VALUE_NULL || (value.type == VALUE_REAL && !isfinite(value.real)))
        fputs("null", json->out);
    else
        fputs(format_bare_number(value).text, json->out);
}

static void put_key(struct json *json, const char *key) {
    put_string(json, key);
    fputs(": ", json->out);
}

static void start_line(const struct json *json) {
    putc('\n', json->out);
    for (size_t i = 0; i < json->closers.count; i++)
        fputs("  ", json->out);
}

static void start_member(struct json *json, const char *key) {
    if (json->has_members)
        putc(',', json->out);
    if (json->closers.count)
        start_line(json);
    if (key)
        put_key(json, key);
    json->has_members = true;
}

static void begin(struct document *document, const char *key, bool is_list) {
    struct json *json = (struct json *)document;
    start_member(json, key);
    putc(is_list ? '[' : '{', json->out);
    ARRAY_PUSH(&json->closers, is_list ? ']' : '}');
    json->has_members = false;
}

static void end(struct document *document) {
    struct json *json = (struct json *)document;
    char closer = json->closers.items[--json->closers.count];
    if (json->has_members)
        start_line(json);
    putc(closer, json->out);
    json->has_members = true;
    if (!json->closers.count)
        putc('\n', json->out);
}

static void field(struct document *document, const char *key, struct value value) {
    struct json *json = (struct json *)document;
    start_member(json, key);
    put_value(json, value);
}

static void begin_table(struct document *document, const char *key) {
    begin(document, key, true);
}

static void row(struct document *document, const struct value *values) {
    struct json *json = (struct json *)document;
    start_member(json, NULL);
    putc('{', json->out);
    const char *separator = "";
    for (size_t i = 0; i < document->column_count; i++) {
        if (!document->columns[i].key)
            continue;
        fputs(separator, json->out);
        put_key(json, document->columns[i].key);
        put_value(json, values[i]);
        separator = ", ";
    }
    putc('}', json->out);
}

static void release(struct document *document) {
    struct json *json = (struct json *)document;
    ARRAY_FREE(&json->closers);
    ARRAY_FREE(&json->quoted);
}

struct document *json_document_open(FILE *out) {
    static const struct renderer renderer = {.begin = begin,
                                             .end = end,
                                             .field = field,
                                             .begin_table = begin_table,
                                             .row = row,
                                             .end_table = end,
                                             .release = release};
    struct json *json = memory_zeroed(1, sizeof *json);
    json->out = out;
    json->document.renderer = &renderer;
    return &json->document;
}
