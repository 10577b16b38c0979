#include "base/scratch_file.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

char *descriptor_path(int descriptor) {
    return string_format("/proc/self/fd/%d", descriptor);
}

// /tmp comes last since it is often held in memory.
static const char *scratch_folder(void) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

FILE *scratch_file_open(struct error *error) {
    char *path = string_format("%s/weft-XXXXXX", scratch_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    if (!file)
        error_set_errno(error, "cannot make a temporary file in %s (TMPDIR sets the folder)",
                        scratch_folder());
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return file;
}
