#include "base/new_file.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/paths.h"
#include "os/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool open_stream(struct new_file *file, const char *shown, struct error *error) {
    if (file->descriptor >= 0 && (file->stream = fdopen(file_duplicate(file->descriptor), "wb")))
        return true;
    error_set_errno(error, "cannot write %s", shown);
    new_file_close(file);
    return false;
}

bool new_file_adopt(struct new_file *file, int descriptor, const char *shown, struct error *error) {
    *file = (struct new_file){.descriptor = descriptor, .is_named = true};
    return open_stream(file, shown, error);
}

// A killed process may have left one, and in a container each has the same pid.
static char *free_interim_path(const char *path) {
    for (int number = getpid();; number++) {
        char *interim = string_format("%s.%d.part", path, number);
        if (!path_is_taken(interim))
            return interim;
        free(interim);
    }
}

// Without a name nothing is left behind, even by a kill.
bool new_file_create(struct new_file *file, const char *resolved, const char *shown,
                     struct error *error) {
    *file = (struct new_file){.path = string_copy(resolved),
                              .descriptor = file_create_unnamed(resolved)};
    if (file->descriptor < 0)
        file->descriptor = file_create(file->interim = free_interim_path(resolved));
    return open_stream(file, shown, error);
}

bool new_file_open(struct new_file *file, const char *path, struct error *error) {
    if (path_is_dash(path))
        return new_file_adopt(file, file_duplicate(fileno(stdout)), "standard output", error);
    if (path_is_stream(path))
        return new_file_adopt(file, file_open_stream(path), path, error);
    if (!*basename(path))
        return error_set(error, "cannot write '%s': the file needs a name", path);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return error_set_errno(error, "cannot write %s", path);
    char *resolved = path_resolve(path);
    bool is_open = new_file_create(file, resolved, path, error);
    free(resolved);
    return is_open;
}

bool new_file_sync_if_replacing(struct new_file *file, struct error *error) {
    return file->is_named || !path_is_taken(file->path) || file_sync(file->descriptor) ||
           error_set_errno(error, "cannot write %s", file->path);
}

// A link cannot replace a file, and so it is made under another name first.
static bool replace(struct new_file *file) {
    if (!file->interim) {
        char *interim = free_interim_path(file->path);
        if (!file_link(file->descriptor, interim)) {
            free(interim);
            return false;
        }
        file->interim = interim;
    }
    return file_rename(file->interim, file->path);
}

static bool take_if_free(const struct new_file *file, const char *path) {
    if (!file->interim)
        return file_link(file->descriptor, path);
    if (!path_is_taken(path))
        return file_rename(file->interim, path);
    errno = EEXIST;
    return false;
}

static bool take_free_name(struct new_file *file) {
    char *path = string_copy(file->path);
    for (unsigned number = 2; !take_if_free(file, path); number++) {
        free(path);
        if (errno != EEXIST)
            return false;
        path = path_numbered(file->path, '-', number);
    }
    free(file->path);
    file->path = path;
    return true;
}

static bool keep_old(const char *path, struct error *error) {
    char *old = path_of_old(path);
    bool is_kept = file_rename(path, old) || errno == ENOENT ||
                   error_set_errno(error, "cannot move %s to %s", path, old);
    free(old);
    return is_kept;
}

static bool has_content(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_size;
}

bool new_file_sync_previous(const struct new_file *file, struct error *error) {
    if (file->is_named || !has_content(file->path))
        return true;
    char *old = path_of_old(file->path);
    bool is_synced = !path_is_taken(old) || path_sync(file->path) ||
                     error_set_errno(error, "cannot move %s to %s", file->path, old);
    free(old);
    return is_synced;
}

bool new_file_name(struct new_file *file, enum name_clash clash, struct error *error) {
    if (file->is_named)
        return true;
    if (clash == CLASH_KEEPS_OLD && has_content(file->path) && !keep_old(file->path, error))
        return false;
    file->is_named = clash == CLASH_YIELDS ? take_free_name(file)
                                           : take_if_free(file, file->path) || replace(file);
    return file->is_named || error_set_errno(error, "cannot write %s", file->path);
}

void new_file_close(struct new_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (!file->is_named && file->interim && file->descriptor >= 0)
        unlink(file->interim);
    free(file->path);
    free(file->interim);
}
