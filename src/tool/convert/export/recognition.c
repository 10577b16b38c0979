// Tells an earlier export from a file of the user's, by how each format's writer starts.
#include "convert/export.h"

#include "convert/import/formats.h"

#include <zlib.h>

enum { START_BYTES = 64 << 10 };

static bool starts_with(const char *start, const char *prefix) {
    return strncmp(start, prefix, strlen(prefix)) == 0;
}

// The first packet clears the state of sequence 1.
static bool is_perfetto(const char *start) {
    return start[0] == '\x0a' && starts_with(start + 2, "\x50\x01\x68\x01");
}

// The first value's name and unit are the first two strings.
static bool is_pprof(const char *start) {
    return starts_with(start, "\x0a\x04\x08\x01\x10\x02");
}

// Any list of names and numbers would do but for the separator of frames.
static bool is_folded(char *start) {
    char *end = strrchr(start, '\n');
    if (!end || !strchr(start, ';'))
        return false;
    *end = '\0';
    while (start)
        if (!folded_recognizes(strsep(&start, "\n")))
            return false;
    return true;
}

bool export_recognizes(const char *path) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return false;
    char *start = memory_zeroed(START_BYTES + 1, 1);
    gzread(file, start, START_BYTES);
    gzclose(file);
    bool is_export = starts_with(start, CHROME_EXPORT_START) ||
                     starts_with(start, FIREFOX_EXPORT_START) ||
                     starts_with(start, HTML_EXPORT_START) || is_perfetto(start) ||
                     is_pprof(start) || is_folded(start);
    free(start);
    return is_export;
}
