// One cell of a table, on its way to SQL or to the output. Zero-initialised it is null.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum value_type { VALUE_NULL, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BOOLEAN };

struct value {
    enum value_type type;
    union {
        int64_t integer; // also of a boolean
        double real;
        const char *text; // borrowed
    };
};

static inline struct value value_null(void) {
    return (struct value){.type = VALUE_NULL};
}

static inline struct value value_integer(int64_t integer) {
    return (struct value){.type = VALUE_INTEGER, .integer = integer};
}

static inline struct value value_count(uint64_t count) {
    return value_integer(count > INT64_MAX ? INT64_MAX : (int64_t)count);
}

static inline struct value value_real(double real) {
    return (struct value){.type = VALUE_REAL, .real = real};
}

static inline struct value value_boolean(bool truth) {
    return (struct value){.type = VALUE_BOOLEAN, .integer = truth};
}

static inline struct value value_text(const char *text) {
    return (struct value){.type = text ? VALUE_TEXT : VALUE_NULL, .text = text};
}

// A trace says "none" with 0 or "". These two turn that into null.
static inline struct value value_unless_zero(int64_t integer) {
    return integer ? value_integer(integer) : value_null();
}

static inline struct value value_unless_empty(const char *text) {
    return text && *text ? value_text(text) : value_null();
}

// `part` as a fraction of `whole`, or 0 if that is nothing.
static inline struct value value_share(int64_t part, int64_t whole) {
    return value_real(whole > 0 ? (double)part / (double)whole : 0);
}
