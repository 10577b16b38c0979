#include "base/new_file.h"

#include "base/memory.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *descriptor_path(int descriptor) {
    return string_format("/proc/self/fd/%d", descriptor);
}

static char *interim_path(const char *path) {
    return string_format("%s.%d.part", path, (int)getpid());
}

// Without a name nothing is left behind, even by a kill.
static int create_beside(struct new_file *file) {
    char *copy = string_copy(file->path);
    int descriptor = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(copy);
    if (descriptor >= 0)
        return descriptor;
    file->interim = interim_path(file->path);
    return open(file->interim, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static int create(struct new_file *file, const char *path) {
    if (strcmp(path, "-") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (exists && access(path, W_OK) != 0)
        return -1;
    if (!(file->path = realpath(path, NULL)))
        file->path = string_copy(path);
    int descriptor = create_beside(file);
    if (exists && descriptor >= 0)
        fchmod(descriptor, status.st_mode & ACCESSPERMS);
    return descriptor;
}

bool new_file_open(struct new_file *file, const char *path, struct error *error) {
    *file = (struct new_file){0};
    if ((file->descriptor = create(file, path)) >= 0 &&
        (file->stream = fdopen(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), "w")))
        return true;
    error_set_errno(error, "cannot write %s", path);
    return new_file_finish(file, false, error);
}

// A link cannot replace a file, and so it is made under another name first.
static bool give_name(struct new_file *file) {
    bool is_linked = file->interim;
    if (!is_linked) {
        char *own = descriptor_path(file->descriptor);
        file->interim = interim_path(file->path);
        is_linked = linkat(AT_FDCWD, own, AT_FDCWD, file->interim, AT_SYMLINK_FOLLOW) == 0;
        free(own);
    }
    return is_linked && rename(file->interim, file->path) == 0;
}

bool new_file_finish(struct new_file *file, bool is_whole, struct error *error) {
    if (is_whole && file->path && !give_name(file))
        is_whole = error_set_errno(error, "cannot write %s", file->path);
    if (!is_whole && file->interim && file->descriptor >= 0)
        unlink(file->interim);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->path);
    free(file->interim);
    return is_whole;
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
