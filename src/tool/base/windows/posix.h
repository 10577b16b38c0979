// The functions of POSIX and glibc that the tool uses and MinGW lacks. The build puts this ahead of
// every file of the tool.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct dirent;

char *strsep(char **rest, const char *separators);
char *strcasestr(const char *text, const char *wanted);
void *memrchr(const void *bytes, int wanted, size_t size);
// glibc's, which leaves the path alone. Either slash ends a folder's name.
char *basename(const char *path);
void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context);
ssize_t getline(char **line, size_t *capacity, FILE *file);
int alphasort(const struct dirent **first, const struct dirent **second);
int scandir(const char *path, struct dirent ***entries, int (*is_wanted)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **));
// Unlike POSIX's it moves the file's offset.
ssize_t pread(int descriptor, void *bytes, size_t size, int64_t offset);
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
char *strchrnul(const char *text, int wanted);

#define timegm _mkgmtime
