#include "base/array.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <io.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

char *strsep(char **rest, const char *separators) {
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    *rest = end ? end + 1 : NULL;
    if (end)
        *end = '\0';
    return word;
}

char *strcasestr(const char *text, const char *wanted) {
    for (size_t length = strlen(wanted); _strnicmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

void *memrchr(const void *bytes, int wanted, size_t size) {
    while (size--)
        if (((const unsigned char *)bytes)[size] == (unsigned char)wanted)
            return (char *)bytes + size;
    return NULL;
}

char *basename(const char *path) {
    for (const char *slash; (slash = strpbrk(path, "/\\"));)
        path = slash + 1;
    return (char *)path;
}

struct comparison {
    int (*compare)(const void *, const void *, void *);
    void *context;
};

static int compare_with_context_last(void *comparison, const void *first, const void *second) {
    const struct comparison *own = comparison;
    return own->compare(first, second, own->context);
}

void qsort_r(void *items, size_t count, size_t size,
             int (*compare)(const void *, const void *, void *), void *context) {
    qsort_s(items, count, size, compare_with_context_last, &(struct comparison){compare, context});
}

ssize_t getline(char **line, size_t *capacity, FILE *file) {
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = getc(file)) != EOF;) {
        if (!*line || length + 2 > *capacity)
            *line = memory_resize(*line, *capacity = 2 * length + 128, 1);
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length ? (ssize_t)length : -1;
}

int alphasort(const struct dirent **first, const struct dirent **second) {
    return strcmp((*first)->d_name, (*second)->d_name);
}

int scandir(const char *path, struct dirent ***entries, int (*is_wanted)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    DIR *folder = opendir(path);
    if (!folder)
        return -1;
    ARRAY(struct dirent *) found = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!is_wanted || is_wanted(entry))
            ARRAY_PUSH(&found, memcpy(memory_zeroed(1, sizeof *entry), entry, sizeof *entry));
    closedir(folder);
    ARRAY_SORT(&found, (int (*)(const void *, const void *))compare);
    *entries = found.items;
    return (int)found.count;
}

ssize_t pread(int descriptor, void *bytes, size_t size, int64_t offset) {
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD length = 0;
    if (ReadFile((HANDLE)_get_osfhandle(descriptor), bytes, size < INT32_MAX ? size : INT32_MAX,
                 &length, &place) ||
        GetLastError() == ERROR_HANDLE_EOF)
        return length;
    errno = EIO;
    return -1;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size) {
    for (const char *at = bytes; size >= wanted_size; at++, size--)
        if (memcmp(at, wanted, wanted_size) == 0)
            return (char *)at;
    return NULL;
}

char *strchrnul(const char *text, int wanted) {
    return (char *)text + strcspn(text, (char[]){(char)wanted, '\0'});
}
