#include "base/windows/errors.h"

#include "base/memory.h"

#include <stdlib.h>
#include <windows.h>

bool error_set_windows(struct error *error, const char *format, ...) {
    DWORD code = GetLastError();
    char cause[256];
    DWORD length = FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, code, 0, cause, sizeof cause, NULL);
    while (length && (cause[length - 1] == ' ' || cause[length - 1] == '.'))
        length--;
    va_list arguments;
    va_start(arguments, format);
    char *action = string_vformat(format, arguments);
    va_end(arguments);
    error_set(error, "%.700s: %.*s (error %lu)", action, (int)length, cause, code);
    free(action);
    return false;
}
