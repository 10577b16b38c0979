#include "trace/replacement.h"

#include "base/files.h"
#include "base/paths.h"
#include "trace/block.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum occupant occupant_of(const char *path) {
    if (path_is_stream(path))
        return OCCUPANT_OTHER;
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return errno == ENOENT ? OCCUPANT_NONE : OCCUPANT_UNREADABLE;
    char magic[FILE_MAGIC_BYTES];
    ssize_t size = read(descriptor, magic, sizeof magic);
    close(descriptor);
    return size < 0                                       ? OCCUPANT_UNREADABLE
           : size == 0                                    ? OCCUPANT_NONE
           : memcmp(magic, FILE_MAGIC, (size_t)size) == 0 ? OCCUPANT_TRACE
                                                          : OCCUPANT_OTHER;
}

static bool is_expendable(const char *path, struct error *error) {
    enum occupant occupant = occupant_of(path);
    if (occupant == OCCUPANT_OTHER)
        return error_set(error, "%s exists and is not a weft trace: choose another file with -o",
                         path);
    if (occupant == OCCUPANT_UNREADABLE || (access(path, W_OK) != 0 && errno != ENOENT))
        return error_set_errno(error, "cannot write %s", path);
    return !path_is_being_written(path) ||
           error_set(error, "another recording is writing %s: choose another file with -o", path);
}

bool trace_may_replace(const char *path, struct error *error) {
    if (!is_expendable(path, error))
        return false;
    if (occupant_of(path) == OCCUPANT_NONE)
        return true;
    char *resolved = path_resolve(path), *old = path_of_old(resolved);
    struct error cause;
    bool has_room = is_expendable(old, &cause) ||
                    error_set(error, "cannot keep the previous trace: %.900s", cause.message);
    free(old);
    free(resolved);
    return has_room;
}
