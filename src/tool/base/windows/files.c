#include "base/files.h"

#include "base/memory.h"
#include "base/windows/private_access.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include <sddl.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static int errno_of(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_PIPE_BUSY:
        return EBUSY;
    case ERROR_DISK_FULL:
        return ENOSPC;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
        return EINVAL;
    default:
        return EIO;
    }
}

static bool check(bool has_succeeded) {
    if (!has_succeeded)
        errno = errno_of(GetLastError());
    return has_succeeded;
}

static int descriptor_of(HANDLE file) {
    return check(file != INVALID_HANDLE_VALUE)
               ? _open_osfhandle((intptr_t)file, O_BINARY | O_NOINHERIT)
               : -1;
}

static HANDLE handle_of(int descriptor) {
    return (HANDLE)_get_osfhandle(descriptor);
}

static HANDLE open_existing(const char *path, DWORD access, DWORD sharing) {
    return CreateFileA(path, access, sharing, NULL, OPEN_EXISTING, 0, NULL);
}

static bool is_wine(void) {
    return GetProcAddress(GetModuleHandleA("ntdll"), "wine_get_version") != NULL;
}

// Wine gives a user's rights to the Unix group too, but not those of an owner that it does not
// know.
static void *describe_file_access(void) {
    if (!is_wine())
        return describe_private_access();
    void *descriptor = NULL;
    ConvertStringSecurityDescriptorToSecurityDescriptorA("O:S-1-3-4D:P(A;;GRGW;;;S-1-3-4)",
                                                         SDDL_REVISION_1, &descriptor, NULL);
    return descriptor;
}

int file_create(const char *path) {
    SECURITY_ATTRIBUTES access = {sizeof access, describe_file_access(), FALSE};
    if (!check(access.lpSecurityDescriptor))
        return -1;
    int descriptor = descriptor_of(CreateFileA(path, GENERIC_READ | GENERIC_WRITE,
                                               FILE_SHARE_READ | FILE_SHARE_DELETE, &access,
                                               CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL));
    LocalFree(access.lpSecurityDescriptor);
    return descriptor;
}

int file_create_unnamed(const char *path) {
    (void)path;
    errno = ENOSYS;
    return -1;
}

// No path stands for a descriptor here, so an empty file can always be replaced instead.
int file_open_empty(const char *path) {
    (void)path;
    errno = ENOSYS;
    return -1;
}

int file_open_to_read(const char *path) {
    return descriptor_of(open_existing(path, GENERIC_READ, SHARE_ALL));
}

int file_open_stream(const char *path) {
    return descriptor_of(open_existing(path, GENERIC_WRITE, SHARE_ALL));
}

int file_duplicate(int descriptor) {
    HANDLE process = GetCurrentProcess(), copy = INVALID_HANDLE_VALUE;
    return check(DuplicateHandle(process, handle_of(descriptor), process, &copy, 0, FALSE,
                                 DUPLICATE_SAME_ACCESS))
               ? descriptor_of(copy)
               : -1;
}

bool file_link(int descriptor, const char *path) {
    (void)descriptor, (void)path;
    errno = ENOSYS;
    return false;
}

bool file_rename(const char *from, const char *to) {
    return check(MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING));
}

bool file_sync(int descriptor) {
    return check(FlushFileBuffers(handle_of(descriptor)));
}

// Only `weft symbolize` amends a file, and weft.exe does not have it.
void file_copy_access(int descriptor, const char *path) {
    (void)descriptor, (void)path;
}

// Its sharing mode does that.
void file_mark_as_being_written(int descriptor) {
    (void)descriptor;
}

// Some file systems keep the name of a deleted file until it is closed.
bool file_is_deleted(int descriptor) {
    FILE_STANDARD_INFO facts;
    return GetFileInformationByHandleEx(handle_of(descriptor), FileStandardInfo, &facts,
                                        sizeof facts) &&
           (facts.DeletePending || !facts.NumberOfLinks);
}

bool file_has_name(int descriptor, const char *path) {
    HANDLE file = open_existing(path, 0, SHARE_ALL);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    BY_HANDLE_FILE_INFORMATION own, named;
    bool is_known = GetFileInformationByHandle(handle_of(descriptor), &own) &&
                    GetFileInformationByHandle(file, &named);
    CloseHandle(file);
    // Wine forgets the volume of a file that was renamed while open.
    return is_known &&
           (!own.dwVolumeSerialNumber || own.dwVolumeSerialNumber == named.dwVolumeSerialNumber) &&
           own.nFileIndexHigh == named.nFileIndexHigh && own.nFileIndexLow == named.nFileIndexLow &&
           !file_is_deleted(descriptor);
}

// Wine hides that a file is deleted, and removes its name when it is closed. A second name outlasts
// that.
bool file_close_and_undelete(int descriptor, const char *path) {
    char *spare = string_format("%s.%lu.link", path, GetCurrentProcessId());
    bool has_spare =
        is_wine() && file_has_name(descriptor, path) && CreateHardLinkA(spare, path, NULL);
    close(descriptor);
    bool is_back = has_spare && !path_is_taken(path) && MoveFileExA(spare, path, 0);
    if (has_spare && !is_back)
        DeleteFileA(spare);
    free(spare);
    return is_back;
}

bool folder_create(const char *path) {
    SECURITY_ATTRIBUTES access = {sizeof access, describe_file_access(), FALSE};
    bool is_made = check(access.lpSecurityDescriptor && CreateDirectoryA(path, &access));
    LocalFree(access.lpSecurityDescriptor);
    return is_made;
}

bool path_is_taken(const char *path) {
    return GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES;
}

// The full name of NUL or of a pipe starts with \\.\, and to look at a pipe would use it up.
bool path_is_stream(const char *path) {
    char *full = path_resolve(path);
    struct stat status;
    bool is_stream =
        strncmp(full, "\\\\.\\", 4) == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    free(full);
    return is_stream;
}

bool path_is_being_written(const char *path) {
    HANDLE file = open_existing(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION;
    CloseHandle(file);
    return false;
}

bool path_sync(const char *path) {
    int descriptor = file_open_stream(path);
    bool is_synced = descriptor >= 0 && file_sync(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return is_synced;
}

char *path_resolve(const char *path) {
    char full[4 * MAX_PATH];
    DWORD length = GetFullPathNameA(path, sizeof full, full, NULL);
    return string_copy(length && length < sizeof full ? full : path);
}
