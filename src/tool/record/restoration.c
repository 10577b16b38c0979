#include "record/restoration.h"

#include "base/memory.h"
#include "base/new_file.h"
#include "base/paths.h"

#include <stdlib.h>
#include <unistd.h>

static bool copy_all(int descriptor, FILE *stream) {
    char buffer[64 << 10];
    ssize_t size = lseek(descriptor, 0, SEEK_SET) == 0 ? 1 : -1;
    while (size > 0 && (size = read(descriptor, buffer, sizeof buffer)) > 0)
        if (fwrite(buffer, 1, (size_t)size, stream) != (size_t)size)
            size = -1;
    return fclose(stream) == 0 && size == 0;
}

char *trace_restore(int descriptor, const char *resolved, struct error *error) {
    struct new_file file;
    struct error cause;
    path_create_folders(resolved);
    bool is_open = new_file_create(&file, resolved, resolved, &cause);
    bool is_copied = is_open && (copy_all(descriptor, file.stream) ||
                                 error_set_errno(&cause, "cannot write %s", resolved));
    close(descriptor); // on Windows the name may be free only now
    char *path =
        is_copied && new_file_name(&file, CLASH_YIELDS, &cause) ? string_copy(file.path) : NULL;
    if (is_open)
        new_file_close(&file);
    if (!path)
        error_set(error, "the trace was removed while recording, and is lost: %.900s",
                  cause.message);
    return path;
}
