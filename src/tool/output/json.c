// JSON, indented, with each row of a table on a line of its own.
#include "base/json.h"
#include "base/memory.h"
#include "output/renderer.h"

#include <stdio.h>

enum { INDENT = 2 };

struct json_document {
    struct document document;
    struct bytes *out; // or NULL
    struct json json;
    ARRAY(char) closers; // of the open objects and lists
};

static void write_out(struct json_document *self) {
    if (self->out)
        bytes_put(self->out, self->json.text.items, self->json.text.count);
    else
        fwrite(self->json.text.items, 1, self->json.text.count, stdout);
    self->json.text.count = 0;
}

static struct json *on_new_line(struct json_document *self) {
    if (self->closers.count)
        json_break_line(&self->json, INDENT * self->closers.count);
    return &self->json;
}

static void begin(struct document *document, const char *key, bool is_list) {
    struct json_document *self = (struct json_document *)document;
    json_open(on_new_line(self), key, is_list ? '[' : '{');
    ARRAY_PUSH(&self->closers, is_list ? ']' : '}');
}

static void end(struct document *document) {
    struct json_document *self = (struct json_document *)document;
    char closer = self->closers.items[--self->closers.count];
    if (self->json.needs_comma)
        json_break_line(&self->json, INDENT * self->closers.count);
    json_close(&self->json, closer);
    if (!self->closers.count)
        ARRAY_PUSH(&self->json.text, '\n');
    write_out(self);
}

static void field(struct document *document, const char *key, struct value value) {
    json_put(on_new_line((struct json_document *)document), key, value);
}

static void begin_table(struct document *document, const char *key) {
    begin(document, key, true);
}

static void row(struct document *document, const struct value *values) {
    struct json_document *self = (struct json_document *)document;
    json_open(on_new_line(self), NULL, '{');
    for (size_t i = 0; i < document->column_count; i++)
        if (document->columns[i].key)
            json_put(&self->json, document->columns[i].key, values[i]);
    json_close(&self->json, '}');
    write_out(self);
}

static void release(struct document *document) {
    struct json_document *self = (struct json_document *)document;
    ARRAY_FREE(&self->closers);
    ARRAY_FREE(&self->json.text);
}

struct document *json_document_open(struct bytes *out) {
    static const struct renderer renderer = {.begin = begin,
                                             .end = end,
                                             .field = field,
                                             .begin_table = begin_table,
                                             .row = row,
                                             .end_table = end,
                                             .release = release};
    struct json_document *self = memory_zeroed(1, sizeof *self);
    *self = (struct json_document){
        .document.renderer = &renderer, .out = out, .json.is_for_people = true};
    return &self->document;
}
