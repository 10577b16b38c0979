#include "server/json.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum { MOST_NAME_BYTES = 4096 };

static void start_member(struct json *json, const char *key) {
    if (json->needs_comma)
        ARRAY_PUSH(&json->text, ',');
    if (key) {
        text_put_json(&json->text, key);
        ARRAY_PUSH(&json->text, ':');
    }
    json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket) {
    start_member(json, key);
    ARRAY_PUSH(&json->text, (uint8_t)bracket);
    json->needs_comma = false;
}

void json_close(struct json *json, char bracket) {
    ARRAY_PUSH(&json->text, (uint8_t)bracket);
    json->needs_comma = true;
}

static void put_real(struct json *json, double real) {
    char digits[32] = "null";
    if (isfinite(real))
        snprintf(digits, sizeof digits, "%.17g", real);
    bytes_put_text(&json->text, digits);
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
