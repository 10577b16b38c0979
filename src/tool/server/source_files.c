#include "server/source_files.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SOURCE_BYTES = 16 << 20 };

// The real path of `name`, if that lies in `folder` once all links are followed; else NULL.
static char *find_in(const char *folder, const char *name) {
    char *joined =
        path_is_absolute(name) ? string_copy(name) : string_format("%s/%s", folder, name);
    char *root = path_find_real(folder), *path = path_find_real(joined);
    size_t length = root ? strlen(root) - (root[strlen(root) - 1] == '/') : 0;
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
    char *real = path_find_real(name);
    bool is_gone = !real && (*name == '/' || strstr(slashed, ":/"));
    free(real);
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
    struct file_facts facts;
    if (!file_describe(descriptor, &facts))
        return error_set_errno(error, "cannot read %s", path);
    if (!facts.is_regular || facts.size > MOST_SOURCE_BYTES)
        return error_set(error, "%s is no regular file of at most 16 MiB", path);
    file->text = memory_zeroed(facts.size + 1, 1);
    file->modified_s = facts.modified_ns / NS_PER_S;
    if (read(descriptor, file->text, facts.size) >= 0)
        return true;
    error_set_errno(error, "cannot read %s", path);
    free(file->text);
    return false;
}

bool source_file_read_at(const char *path, struct source_file *file, struct error *error) {
    int descriptor = file_open_to_read(path);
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
    if (!path && strlen(name) < LONGEST_SOURCE_PATH && (path = find_moved(folders, name)))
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
