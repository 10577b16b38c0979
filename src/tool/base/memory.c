#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failure_status = 1;

void memory_set_failure_status(int status) {
    failure_status = status;
}

void memory_fail(void) {
    fputs("weft: out of memory\n", stderr);
    _Exit(failure_status);
}

static void *checked(void *block) {
    if (!block)
        memory_fail();
    return block;
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        return checked(NULL);
    return checked(realloc(block, bytes ? bytes : 1));
}

char *string_copy(const char *text) {
    return string_copy_bytes(text, strlen(text));
}

char *string_copy_bytes(const char *text, size_t length) {
    char *copy = memory_resize(NULL, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *string_vformat(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
