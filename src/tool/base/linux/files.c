#include "base/files.h"

#include "base/linux/owner.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "base/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE_FILE = 0600, PRIVATE_FOLDER = 0700, MOST_LINKS = 40 };

// Where the file system refuses, as NFS may, the file stays with its creator.
static void change_owner(int descriptor, uid_t user, gid_t group) {
    int ignored = fchown(descriptor, user, group);
    (void)ignored;
}

static int hand_to_owner(int descriptor) {
    struct owner owner = owner_of_files();
    if (descriptor >= 0 && owner.user != geteuid())
        change_owner(descriptor, owner.user, owner.group);
    return descriptor;
}

int file_create(const char *path) {
    return hand_to_owner(open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, PRIVATE_FILE));
}

int file_create_unnamed(const char *path) {
    char *folder = path_beside(path, ".");
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, PRIVATE_FILE);
    free(folder);
    return hand_to_owner(descriptor);
}

int file_open_empty(const char *path) {
    struct stat status;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size &&
        (status.st_uid == geteuid() || status.st_uid == owner_of_files().user) &&
        fchmod(descriptor, PRIVATE_FILE) == 0)
        return hand_to_owner(descriptor);
    close(descriptor);
    errno = EPERM;
    return -1;
}

int file_open_to_read(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

// A disk is no place for a stream: it has contents to lose.
int file_open_stream(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISBLK(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    errno = ENOTSUP;
    return -1;
}

int file_duplicate(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

FILE *file_read_as_stream(const char *path) {
    return fopen(path, "rbe");
}

static bool take_facts(int result, const struct stat *status, struct file_facts *facts) {
    if (result == 0)
        *facts = (struct file_facts){
            status->st_dev,
            status->st_ino,
            (uint64_t)status->st_size,
            (int64_t)((uint64_t)status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec),
            S_ISREG(status->st_mode),
            S_ISDIR(status->st_mode)};
    return result == 0;
}

bool file_describe(int descriptor, struct file_facts *facts) {
    struct stat status;
    return take_facts(fstat(descriptor, &status), &status, facts);
}

bool path_describe(const char *path, struct file_facts *facts) {
    struct stat status;
    return take_facts(stat(path, &status), &status, facts);
}

bool file_link(int descriptor, const char *path) {
    char *own = descriptor_path(descriptor);
    bool is_linked = linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
    free(own);
    return is_linked;
}

bool file_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool file_sync(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL;
}

void file_copy_access(int descriptor, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    bool has_owner = fchown(descriptor, status.st_uid, status.st_gid) == 0;
    fchmod(descriptor, status.st_mode & (has_owner ? ACCESSPERMS : S_IRWXU));
}

void file_mark_as_being_written(int descriptor) {
    flock(descriptor, LOCK_EX | LOCK_NB);
}

bool file_has_name(int descriptor, const char *path) {
    struct stat own, named;
    return fstat(descriptor, &own) == 0 && stat(path, &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

bool file_is_deleted(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && !status.st_nlink;
}

// No deletion is ever pending here.
bool file_close_and_undelete(int descriptor, const char *path) {
    (void)path;
    close(descriptor);
    return false;
}

bool folder_create(const char *path) {
    if (mkdir(path, PRIVATE_FOLDER) != 0)
        return false;
    int folder = hand_to_owner(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (folder >= 0)
        close(folder);
    return true;
}

bool path_is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool path_is_being_written(const char *path) {
    int descriptor = file_open_to_read(path);
    if (descriptor < 0)
        return false;
    bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(descriptor);
    return is_locked;
}

bool path_sync(const char *path) {
    int descriptor = file_open_to_read(path);
    bool is_synced = descriptor >= 0 && file_sync(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return is_synced;
}

// realpath() fails where the last link's target does not exist yet.
static char *follow_links(const char *path) {
    char *end = string_copy(path), target[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(end, target, sizeof target - 1)) > 0;
         i++) {
        target[length] = '\0';
        char *next = *target == '/' ? string_copy(target) : path_beside(end, target);
        free(end);
        end = next;
    }
    return end;
}

char *path_resolve(const char *path) {
    char *end = follow_links(path), *folder = path_beside(end, "."), real[PATH_MAX];
    char *resolved = realpath(folder, real)
                         ? string_format("%s/%s", real[1] ? real : "", basename(end))
                         : string_copy(end);
    free(folder);
    free(end);
    return resolved;
}

char *path_find_real(const char *path) {
    return realpath(path, NULL);
}

bool path_is_absolute(const char *path) {
    return *path == '/';
}
