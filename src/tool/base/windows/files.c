#include "base/files.h"

#include "base/memory.h"
#include "base/scratch_file.h"
#include "base/windows/path_forms.h"
#include "base/windows/private_access.h"
#include "os/host.h"
#include "os/windows/link.h"

#include <aclapi.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <windows.h>

#include <sddl.h>

enum { LONGEST_PATH_BYTES = 4096 };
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

// A folder too.
static HANDLE open_to_look(const char *path) {
    return CreateFileA(path, 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

// To be freed, or NULL.
static char *path_of_handle(HANDLE file) {
    char final[LONGEST_PATH_BYTES];
    DWORD length = GetFinalPathNameByHandleA(file, final, sizeof final, 0);
    return check(length && length < sizeof final) ? path_with_slashes(final) : NULL;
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

static int create(const char *path, DWORD sharing, DWORD attributes) {
    SECURITY_ATTRIBUTES access = {sizeof access, describe_file_access(), FALSE};
    if (!check(access.lpSecurityDescriptor))
        return -1;
    int descriptor = descriptor_of(CreateFileA(path, GENERIC_READ | GENERIC_WRITE, sharing, &access,
                                               CREATE_NEW, attributes, NULL));
    LocalFree(access.lpSecurityDescriptor);
    return descriptor;
}

int file_create(const char *path) {
    return create(path, FILE_SHARE_READ | FILE_SHARE_DELETE, FILE_ATTRIBUTE_NORMAL);
}

FILE *scratch_file_open(struct error *error) {
    char folder[LONGEST_PATH_BYTES] = "";
    uint64_t number = 0;
    GetTempPathA(sizeof folder, folder);
    host_random(&number, sizeof number);
    char *path = string_format("%sweft-%016llx", folder, number);
    int descriptor = create(path, SHARE_ALL, FILE_FLAG_DELETE_ON_CLOSE);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w+b") : NULL;
    if (!file)
        error_set_errno(error, "cannot make a temporary file in %s (TMP sets the folder)", folder);
    free(path);
    return file;
}

char *descriptor_path(int descriptor) {
    char *path = path_of_handle(handle_of(descriptor));
    return path ? path : string_copy("");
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

FILE *file_read_as_stream(const char *path) {
    int descriptor = file_open_to_read(path);
    return descriptor >= 0 ? fdopen(descriptor, "rb") : NULL;
}

static bool describe(HANDLE file, struct file_facts *facts) {
    const int64_t time_of_1970 = INT64_C(116444736000000000), unit_ns = 100;
    BY_HANDLE_FILE_INFORMATION own = {0};
    bool is_on_disk = GetFileType(file) == FILE_TYPE_DISK;
    if (!check(file != INVALID_HANDLE_VALUE &&
               (!is_on_disk || GetFileInformationByHandle(file, &own))))
        return false;
    bool is_folder = own.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    *facts =
        (struct file_facts){own.dwVolumeSerialNumber,
                            (uint64_t)own.nFileIndexHigh << 32 | own.nFileIndexLow,
                            (uint64_t)own.nFileSizeHigh << 32 | own.nFileSizeLow,
                            (int64_t)((file_time_of(own.ftLastWriteTime) - time_of_1970) * unit_ns),
                            is_on_disk && !is_folder,
                            is_folder};
    return true;
}

bool file_describe(int descriptor, struct file_facts *facts) {
    return describe(handle_of(descriptor), facts);
}

bool path_describe(const char *path, struct file_facts *facts) {
    HANDLE file = open_to_look(path);
    if (!check(file != INVALID_HANDLE_VALUE))
        return false;
    bool is_known = describe(file, facts);
    CloseHandle(file);
    return is_known;
}

bool file_link(int descriptor, const char *path) {
    (void)descriptor, (void)path;
    errno = ENOSYS;
    return false;
}

// A file that is open for reading cannot be replaced, but can be moved aside and deleted.
bool file_rename(const char *from, const char *to) {
    struct file_facts old;
    if (check(MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING)))
        return true;
    if (errno != EACCES || !path_describe(to, &old) || !old.is_regular ||
        GetFileAttributesA(to) & FILE_ATTRIBUTE_READONLY || path_is_being_written(to))
        return false;
    char *aside = string_format("%s.%lu.replaced", to, GetCurrentProcessId());
    bool is_aside = check(MoveFileExA(to, aside, 0)),
         is_renamed = is_aside && check(MoveFileExA(from, to, 0));
    if (is_renamed)
        DeleteFileA(aside);
    else if (is_aside)
        MoveFileExA(aside, to, 0);
    free(aside);
    return is_renamed;
}

bool file_sync(int descriptor) {
    return check(FlushFileBuffers(handle_of(descriptor)));
}

void file_copy_access(int descriptor, const char *path) {
    ACL *rights;
    void *whole;
    char *own = descriptor_path(descriptor);
    if (!is_wine() && GetNamedSecurityInfoA(path, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                                            NULL, &rights, NULL, &whole) == ERROR_SUCCESS) {
        SetNamedSecurityInfoA(own, SE_FILE_OBJECT,
                              DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, NULL,
                              NULL, rights, NULL);
        LocalFree(whole);
    }
    free(own);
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

// To look at another machine's share would send it this user's credentials.
char *path_find_real(const char *path) {
    char *full = path_resolve(path), *real = NULL;
    HANDLE file =
        path_is_absolute(path) && *full == '\\' ? INVALID_HANDLE_VALUE : open_to_look(path);
    if (file != INVALID_HANDLE_VALUE) {
        real = path_of_handle(file);
        CloseHandle(file);
    }
    free(full);
    return real;
}

bool path_is_absolute(const char *path) {
    return *path == '/' || *path == '\\' || (*path && path[1] == ':');
}
