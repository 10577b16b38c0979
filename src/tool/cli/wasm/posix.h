// The functions of glibc that the engine uses, and wasi-libc lacks or has in another form. The
// build puts this ahead of every file of the engine.
#pragma once

// There is one thread, and clang 14 fails on variables that are each thread's own, such as errno.
#define _Thread_local
#define __thread

#include <stdlib.h>
#include <string.h>

// Unlike POSIX's, it leaves the path alone.
#define basename(path) gnu_basename(path)
char *gnu_basename(const char *path);

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);
