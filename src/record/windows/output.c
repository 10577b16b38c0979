// The process has been made by now, so nothing is left that could keep the program from running,
// and nothing need be held back.
#include "record/output.h"

#include "base/memory.h"
#include "base/windows/errors.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <windows.h>

struct output {
    const char *path;
    bool is_new, is_committed;
};

struct output *output_open(const char *path, FILE **file, struct error *error) {
    HANDLE handle = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                                CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
    DWORD outcome = GetLastError();
    if (handle == INVALID_HANDLE_VALUE) {
        if (outcome == ERROR_SHARING_VIOLATION)
            error_set(error, "another program has %s open: choose another file with -o", path);
        else
            error_set_windows(error, "cannot write %s", path);
        return NULL;
    }
    if (!(*file = fdopen(_open_osfhandle((intptr_t)handle, O_WRONLY | O_BINARY), "wb"))) {
        error_set_errno(error, "cannot write %s", path);
        return NULL;
    }
    struct output *output = memory_zeroed(1, sizeof *output);
    *output = (struct output){.path = path, .is_new = outcome != ERROR_ALREADY_EXISTS};
    return output;
}

void output_commit(struct output *output) {
    output->is_committed = true;
}

void output_close(struct output *output) {
    if (output->is_new && !output->is_committed)
        DeleteFileA(output->path);
    free(output);
}
