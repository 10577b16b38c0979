// kernelbase's own allocations are unseen. These functions hand one to the program, for LocalFree.
#include "hooks/heap/heap.h"
#include "hooks/windows/replacements.h"

#include <windows.h>

typedef DWORD formatter(DWORD flags, const void *source, DWORD message, DWORD language,
                        void **buffer, DWORD size, void *arguments);
typedef HRESULT describer(HANDLE thread, void **text);

static uint64_t next_format_narrow, next_format_wide, next_describe;

static void note_text(void *text) {
    if (!has_feature(WIRE_RECORDS_HEAP))
        return;
    int error = os_last_error();
    size_t size = LocalSize(text);
    os_set_last_error(error);
    heap_allocated(heap_enter(), text, size);
}

static DWORD formatted(DWORD length, DWORD flags, void **buffer) {
    if (length && flags & FORMAT_MESSAGE_ALLOCATE_BUFFER)
        note_text(*buffer);
    return length;
}

static DWORD format_narrow(DWORD flags, const void *source, DWORD message, DWORD language,
                           void **buffer, DWORD size, void *arguments) {
    formatter *next = (formatter *)next_format_narrow;
    return formatted(next(flags, source, message, language, buffer, size, arguments), flags,
                     buffer);
}

static DWORD format_wide(DWORD flags, const void *source, DWORD message, DWORD language,
                         void **buffer, DWORD size, void *arguments) {
    formatter *next = (formatter *)next_format_wide;
    return formatted(next(flags, source, message, language, buffer, size, arguments), flags,
                     buffer);
}

static HRESULT describe(HANDLE thread, void **text) {
    HRESULT result = ((describer *)next_describe)(thread, text);
    if (SUCCEEDED(result))
        note_text(*text);
    return result;
}

uint64_t given_text_replacement(const struct import *import) {
    static const struct system_hook hooks[] = {
        {"FormatMessageA", &next_format_narrow, format_narrow},
        {"FormatMessageW", &next_format_wide, format_wide},
        {"GetThreadDescription", &next_describe, describe}};
    return has_feature(WIRE_RECORDS_HEAP) ? system_replacement(import, hooks, ARRAYSIZE(hooks)) : 0;
}
