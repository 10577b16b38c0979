#include "base/paths.h"

#include "base/files.h"
#include "base/memory.h"
#include "os/host.h"

#include <stdlib.h>
#include <string.h>

bool path_is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

char *path_beside(const char *path, const char *name) {
    return string_format("%.*s%s", (int)(basename(path) - path), path, name);
}

const char *path_ending(const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

char *path_numbered(const char *path, char separator, unsigned number) {
    const char *ending = path_ending(path);
    return string_format("%.*s%c%u%s", (int)(ending - path), path, separator, number, ending);
}

char *path_of_old(const char *path) {
    return string_format("%s" OLD_ENDING, path);
}

char *path_as_given(const char *resolved, const char *given) {
    if (host_is_same_file(given, resolved))
        return string_copy(given);
    char *beside = path_beside(given, basename(resolved));
    if (host_is_same_file(beside, resolved))
        return beside;
    free(beside);
    return string_copy(resolved);
}

void path_create_folders(const char *path) {
    for (size_t length = 1; path[length]; length++) {
        char *above = string_copy_bytes(path, length + 1);
        if (!*basename(above) && !path_is_taken(above)) {
            above[length] = '\0';
            folder_create(above);
        }
        free(above);
    }
}
