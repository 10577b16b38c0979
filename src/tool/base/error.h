// Errors are values: a function that can fail returns false or NULL and fills a `struct error`.
#pragma once

#include "base/printf_like.h"

#include <stdbool.h>

struct error {
    char message[1024]; // one line for the user that names the cause, with no full stop
};

// Both return false, so that a failing path is `return error_set(...)`.
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Appends ": " and the text of `errno`.
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
