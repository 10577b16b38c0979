// Recording an event together with a text that the program gives.
#pragma once

#include "runtime/rendezvous.h"

#include <stdarg.h>

// The text ends at its NUL, or after `most` bytes.
void texts_record_part(struct event *event, const char *text, size_t most);
void texts_format(struct event *event, const char *format, va_list arguments);

static inline void texts_record(struct event *event, const char *text) {
    texts_record_part(event, text, SIZE_MAX);
}

// In a function whose last named parameter is `format`. The rest initialises the event.
#define TEXTS_FORMAT(format, ...)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        texts_format(&(struct event){__VA_ARGS__}, format, arguments);                             \
        va_end(arguments);                                                                         \
    } while (0)
