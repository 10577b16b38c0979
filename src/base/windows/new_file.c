#include "base/new_file.h"

#include "base/memory.h"
#include "base/windows/errors.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

static int create(struct new_file *file, const char *path) {
    int flags = O_WRONLY | O_BINARY | O_NOINHERIT;
    struct stat status;
    if (strcmp(path, "-") == 0)
        return dup(fileno(stdout));
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return open(path, flags);
    file->path = string_copy(path);
    file->interim = string_format("%s.%lu.part", path, GetCurrentProcessId());
    return open(file->interim, flags | O_CREAT | O_EXCL, S_IREAD | S_IWRITE);
}

bool new_file_open(struct new_file *file, const char *path, struct error *error) {
    *file = (struct new_file){0};
    if ((file->descriptor = create(file, path)) >= 0 &&
        (file->stream = fdopen(dup(file->descriptor), "wb")))
        return true;
    error_set_errno(error, "cannot write %s", path);
    return new_file_finish(file, false, error);
}

// An open file can be neither renamed nor deleted.
bool new_file_finish(struct new_file *file, bool is_whole, struct error *error) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (is_whole && file->path &&
        !MoveFileExA(file->interim, file->path, MOVEFILE_REPLACE_EXISTING))
        is_whole = error_set_windows(error, "cannot write %s", file->path);
    if (!is_whole && file->interim && file->descriptor >= 0)
        unlink(file->interim);
    free(file->path);
    free(file->interim);
    return is_whole;
}
