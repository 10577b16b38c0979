#include "symbols/windows/files.h"

#include "base/utf16.h"

#include <fcntl.h>
#include <io.h>
#include <stdbool.h>
#include <stdlib.h>
#include <windows.h>

wchar_t *wide_path_of(const char *path) {
    int count = MultiByteToWideChar(CP_UTF8, 0, path, -1, NULL, 0);
    wchar_t *wide = memory_zeroed((size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, count);
    for (wchar_t *slash = wide; (slash = wcschr(slash, L'/'));)
        *slash = L'\\';
    return wide;
}

char *utf8_of(const wchar_t *text) {
    return utf16_to_utf8(text, wcslen(text));
}

int open_without_locking(const char *path) {
    // Only with this in front may a path be longer than MAX_PATH.
    bool is_long = strlen(path) >= MAX_PATH && path[1] == ':';
    char *whole = string_format("%s%s", is_long ? "//?/" : "", path);
    wchar_t *wide = wide_path_of(whole);
    HANDLE file =
        CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    NULL, OPEN_EXISTING, 0, NULL);
    free(wide);
    free(whole);
    if (file == INVALID_HANDLE_VALUE)
        return -1;
    int fd = _open_osfhandle((intptr_t)file, O_RDONLY | O_BINARY);
    if (fd < 0)
        CloseHandle(file);
    return fd;
}
