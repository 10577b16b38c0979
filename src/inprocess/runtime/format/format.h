// The usual conversions of printf, as glibc does them in the C locale. The C library's own may
// allocate or lock, which is unsafe in a signal handler, and on Windows leaks in a thread's last
// callbacks.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Like vsnprintf, but -1 at a conversion that it does not know.
int format_plainly(char *buffer, size_t size, const char *format, va_list arguments);
