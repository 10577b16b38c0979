#include "server/source_files.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SOURCE_BYTES = 16 << 20 };

// The real path of `name`, if that lies in `folder` once all links are followed; else NULL.
static char *find_in(const char *folder, const char *name) {
    char *joined = *name == '/' ? string_copy(name) : string_format("%s/%s", folder, name);
    char *root = realpath(folder, NULL), *path = realpath(joined, NULL);
    size_t length = root && strcmp(root, "/") != 0 ? strlen(root) : 0;
    bool is_inside = root && path && strncmp(path, root, length) == 0 && path[length] == '/';
    free(joined);
    free(root);
    if (is_inside)
        return path;
    free(path);
    return NULL;
}

static char *find_in_any(const char *const *folders, const char *name) {
    char *path = NULL;
    while (*folders && !path)
        path = find_in(*folders++, name);
    return path;
}

// The last part alone would take the program's malloc.c for libc's ./malloc/malloc.c, and its
// time.h for the system's. So it counts only for an absolute name that now leads nowhere.
static char *find_moved(const char *const *folders, const char *name) {
    char *slashed = string_copy(name), *path = NULL;
    for (char *place = slashed; (place = strchr(place, '\\'));)
        *place = '/';
    bool is_gone = *name == '/' ? access(name, F_OK) != 0 : strstr(slashed, ":/") != NULL;
    for (const char *end = slashed; !path && (end = strchr(end, '/'));) {
        end += strspn(end, "/");
        if (*end && (is_gone || strchr(end, '/')))
            path = find_in_any(folders, end);
    }
    free(slashed);
    return path;
}

static bool read_open(int descriptor, const char *path, struct source_file *file,
                      struct error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_set_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_SOURCE_BYTES)
        return error_set(error, "%s is no regular file of at most 16 MiB", path);
    file->text = memory_zeroed((size_t)status.st_size + 1, 1);
    file->modified_s = status.st_mtime;
    if (read(descriptor, file->text, (size_t)status.st_size) >= 0)
        return true;
    error_set_errno(error, "cannot read %s", path);
    free(file->text);
    return false;
}

bool source_file_read_at(const char *path, struct source_file *file, struct error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return error_set_errno(error, "cannot read %s", path);
    bool is_read = read_open(descriptor, path, file, error);
    close(descriptor);
    return is_read;
}

bool source_file_read(const char *const *folders, const char *name, struct source_file *file,
                      struct error *error) {
    *file = (struct source_file){0};
    char *path = find_in_any(folders, name);
    if (!path && strlen(name) < PATH_MAX && (path = find_moved(folders, name)))
        snprintf(file->moved_to, sizeof file->moved_to, "%s", path);
    if (!path)
        return error_set(error,
                         "%.800s is not in the working folder: name its folder with weft view "
                         "--source DIR",
                         name);
    bool is_read = source_file_read_at(path, file, error);
    free(path);
    return is_read;
}
