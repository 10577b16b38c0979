#include "output/document.h"

#include "base/memory.h"
#include "output/renderer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool option_format(const char *value, void *target, struct error *error) {
    static const char *const names[] = {"text", "json", "csv", NULL};
    int index;
    if (!parse_choice(value, names, &index, error))
        return false;
    *(enum format *)target = (enum format)index;
    return true;
}

struct quantity format_bare_number(struct value value) {
    if (value.type == VALUE_REAL)
        return format_real(value.real);
    if (value.type == VALUE_BOOLEAN)
        return value.integer ? (struct quantity){"true"} : (struct quantity){"false"};
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%" PRId64, value.integer);
    return result;
}

struct document *document_open(enum format format, const char *csv_key) {
    if (format == FORMAT_CSV)
        return csv_document_open(csv_key);
    return format == FORMAT_JSON ? json_document_open(NULL) : text_document_open();
}

void document_close(struct document *document) {
    if (document->renderer->release)
        document->renderer->release(document);
    free(document);
}

bool document_is_text(const struct document *document) {
    return document->renderer->line != NULL;
}

void document_begin_object(struct document *document, const char *key) {
    if (document->renderer->begin)
        document->renderer->begin(document, key, false);
}

void document_begin_list(struct document *document, const char *key) {
    if (document->renderer->begin)
        document->renderer->begin(document, key, true);
}

void document_end(struct document *document) {
    if (document->renderer->end)
        document->renderer->end(document);
}

void document_field(struct document *document, const char *key, struct value value) {
    if (document->renderer->field)
        document->renderer->field(document, key, value);
}

void document_begin_table(struct document *document, const char *key, const struct column *columns,
                          size_t count) {
    document->columns = columns;
    document->column_count = count;
    document->renderer->begin_table(document, key);
}

void document_row(struct document *document, const struct value *values) {
    document->renderer->row(document, values);
}

void document_end_table(struct document *document) {
    document->renderer->end_table(document);
}

void document_heading(struct document *document, enum tone tone, const char *title,
                      const char *remark, ...) {
    if (!document->renderer->heading)
        return;
    va_list arguments;
    va_start(arguments, remark);
    char *text = remark ? string_vformat(remark, arguments) : NULL;
    va_end(arguments);
    document->renderer->heading(document, tone, title, text);
    free(text);
}

void document_line(struct document *document, enum tone tone, const char *format, ...) {
    if (!document->renderer->line)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    document->renderer->line(document, tone, text);
    free(text);
}

void document_hold(struct document *document, enum hold step) {
    if (document->renderer->hold)
        document->renderer->hold(document, step);
}
