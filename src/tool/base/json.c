#include "base/json.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>

enum { MOST_NAME_BYTES = 4096 };

static void start_line(struct json *json) {
    for (size_t i = 0; i < json->line_start; i++)
        ARRAY_PUSH(&json->text, i ? ' ' : '\n');
    json->line_start = 0;
}

static void put_separator(struct json *json, uint8_t separator) {
    ARRAY_PUSH(&json->text, separator);
    if (json->is_for_people && !json->line_start)
        ARRAY_PUSH(&json->text, ' ');
}

static void start_member(struct json *json, const char *key) {
    if (json->needs_comma)
        put_separator(json, ',');
    start_line(json);
    if (key) {
        text_put_json(&json->text, key);
        put_separator(json, ':');
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    start_member(json, key);
    ARRAY_PUSH(&json->text, (uint8_t)bracket);
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket) {
    start_line(json);
    ARRAY_PUSH(&json->text, (uint8_t)bracket);
    json->needs_comma = true;
}

static void put_real(struct json *json, double real) {
    struct quantity digits = {"null"};
    if (isfinite(real) && json->is_for_people)
        digits = format_real(real);
    else if (isfinite(real))
        snprintf(digits.text, sizeof digits.text, "%.17g", real);
    bytes_put_text(&json->text, digits.text);
}

void json_put(struct json *json, const char *key, struct value value) {
    start_member(json, key);
    if (value.type == VALUE_INTEGER)
        text_put_decimal(&json->text, value.integer, 0);
    else if (value.type == VALUE_REAL)
        put_real(json, value.real);
    else if (value.type == VALUE_TEXT)
        text_put_json(&json->text, value.text);
    else
        bytes_put_text(&json->text, value.type == VALUE_NULL ? "null"
                                    : value.integer          ? "true"
                                                             : "false");
}

void json_decimal(struct json *json, const char *key, int64_t value, int decimals) {
    start_member(json, key);
    text_put_decimal(&json->text, value, decimals);
}

void json_name(struct json *json, const char *key, const char *name) {
    bool is_long = name && strnlen(name, MOST_NAME_BYTES + 1) > MOST_NAME_BYTES;
    char *cut = is_long ? string_format("%.*s…", MOST_NAME_BYTES, name) : NULL;
    json_text(json, key, cut ? cut : name);
    free(cut);
}

void json_verbatim(struct json *json, const char *key, const char *text, size_t length) {
    start_member(json, key);
    bytes_put(&json->text, text, length);
}
