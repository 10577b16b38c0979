#include "server/json.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

enum { MOST_NAME_BYTES = 4096 };

static void put_word(struct json *json, const char *word) {
    bytes_put(&json->text, word, strlen(word));
}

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

// Most of a timeline's reply is small integers, for which printf would take most of the time.
static void put_integer(struct json *json, int64_t integer) {
    char digits[24], *end = digits + sizeof digits, *first = end;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (integer < 0)
        *--first = '-';
    bytes_put(&json->text, first, (size_t)(end - first));
}

static void put_real(struct json *json, double real) {
    char digits[32] = "null";
    if (isfinite(real))
        snprintf(digits, sizeof digits, "%.17g", real);
    put_word(json, digits);
}

void json_put(struct json *json, const char *key, struct value value) {
    start_member(json, key);
    if (value.type == VALUE_INTEGER)
        put_integer(json, value.integer);
    else if (value.type == VALUE_REAL)
        put_real(json, value.real);
    else if (value.type == VALUE_TEXT)
        text_put_json(&json->text, value.text);
    else
        put_word(json, value.type == VALUE_NULL ? "null" : value.integer ? "true" : "false");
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
