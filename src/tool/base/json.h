// Writes JSON, for reports, exports and the viewer. Zero-initialised it is empty and compact.
// `key` is NULL outside an object. The owner may empty `text` between calls, and frees it.
#pragma once

#include "base/bytes.h"
#include "base/value.h"

struct json {
    struct bytes text;
    bool is_for_people; // with spaces, and reals in few digits, which is slower
    bool needs_comma;
    size_t line_start; // characters that precede the next member or bracket: a newline, and spaces
};

// `bracket` is one of [ and {, or of ] and }.
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
// A real that is not finite becomes null.
void json_put(struct json *json, const char *key, struct value value);
// An integer with a point before its last `decimals` digits.
void json_decimal(struct json *json, const char *key, int64_t value, int decimals);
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

// What comes next starts a line.
static inline void json_break_line(struct json *json, size_t indent) {
    json->line_start = 1 + indent;
}
