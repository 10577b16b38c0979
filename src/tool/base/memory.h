// Allocation for the tool; never for code inside the profiled program. None of these returns
// NULL: without memory the process ends with a message. Release with free().
#pragma once

#include "base/printf_like.h"

#include <stdarg.h>
#include <stddef.h>

#define MEMORY_NEW_BLOCK __attribute__((returns_nonnull, warn_unused_result))

MEMORY_NEW_BLOCK void *memory_zeroed(size_t count, size_t size);
MEMORY_NEW_BLOCK void *memory_resize(void *block, size_t count, size_t size);
MEMORY_NEW_BLOCK char *string_copy(const char *text);
MEMORY_NEW_BLOCK char *string_copy_bytes(const char *text, size_t length);
MEMORY_NEW_BLOCK char *string_format(const char *format, ...) PRINTF_LIKE(1, 2);
MEMORY_NEW_BLOCK char *string_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

// The status with which the process ends when memory runs out; 1 unless set.
void memory_set_failure_status(int status);
// For where the system has run out of something else.
_Noreturn void memory_fail(void);
