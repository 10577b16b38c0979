// Writes compact JSON. Zero-initialised it is empty. `key` is NULL outside an object.
#pragma once

#include "base/bytes.h"
#include "base/value.h"

struct json {
    struct bytes text;
    bool needs_comma;
};

// `bracket` is one of [ and {, or of ] and }.
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_put(struct json *json, const char *key, struct value value);
// Text of the trace that can be of any length: it is cut, so that replies stay small.
void json_name(struct json *json, const char *key, const char *name);
// A value that is JSON already.
void json_verbatim(struct json *json, const char *key, const char *text, size_t length);

static inline void json_integer(struct json *json, const char *key, int64_t integer) {
    json_put(json, key, value_integer(integer));
}

static inline void json_count(struct json *json, const char *key, uint64_t count) {
    json_put(json, key, value_count(count));
}

// NULL is null.
static inline void json_text(struct json *json, const char *key, const char *text) {
    json_put(json, key, value_text(text));
}
