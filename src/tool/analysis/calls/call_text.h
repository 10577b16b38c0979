// Unpacks the arguments and results of library calls, and spells them out.
#pragma once

#include "base/value.h"
#include "trace/reader.h"
#include "wire/call_values.h"

enum { CALL_TEXT_BYTES = 4096 };

struct text_span {
    const char *start;
    int length;
};

struct call_value {
    enum call_type type;
    struct text_span group, name; // may be empty
    uint64_t bits;                // sign-extended; of a string that was not read, its address
    enum call_string reading;     // of a string
    struct text_span string;
};

// Walks the arguments of a call. It borrows the row's texts.
struct call_arguments {
    const char *signature, *packed;
};

struct call_arguments call_arguments_of(const struct trace *trace, const struct trace_call *call);
bool call_arguments_next(struct call_arguments *arguments, struct call_value *value);

// Both may write to `text`, and give null if the function has no signature.
// As in: mode=GL_TRIANGLES, first=0, count=3
struct value call_arguments_text(const struct trace *trace, const struct trace_call *call,
                                 char text[static CALL_TEXT_BYTES]);
// A number, also for a pointer, or a text for a string, a named constant, and what is too large
// for a signed number.
struct value call_result(const struct trace *trace, const struct trace_call *call,
                         char text[static CALL_TEXT_BYTES]);
