#include "base/windows/path_forms.h"

#include "base/memory.h"

#include <string.h>

char *path_with_slashes(const char *given) {
    static const char verbatim[] = "\\\\?\\", share[] = "\\\\?\\UNC\\";
    char *path;
    if (strncmp(given, share, strlen(share)) == 0)
        path = string_format("//%s", given + strlen(share));
    else if (strncmp(given, verbatim, strlen(verbatim)) == 0 && strchr(given, ':'))
        path = string_copy(given + strlen(verbatim));
    else
        path = string_copy(given);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return path;
}
