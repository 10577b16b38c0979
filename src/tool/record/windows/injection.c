#include "record/windows/injection.h"

#include "base/memory.h"
#include "base/windows/errors.h"
#include "os/windows/ntdll.h"
#include "record/tasks/untraced.h"
#include "wire/windows/inject.h"

static void cut_last_name(wchar_t *path) {
    wchar_t *slash = wcsrchr(path, L'\\');
    if (slash)
        *slash = L'\0';
}

wchar_t *injection_find_library(const wchar_t *name, struct error *error) {
    static const wchar_t *const places[] = {L"\\", L"\\lib\\weft\\"};
    wchar_t *path = memory_zeroed(LONGEST_TEXT_UNITS + MAX_PATH, sizeof *path);
    for (size_t levels = 0; levels < ARRAYSIZE(places); levels++) {
        GetModuleFileNameW(NULL, path, LONGEST_TEXT_UNITS);
        for (size_t i = 0; i <= levels; i++)
            cut_last_name(path);
        if (GetFileAttributesW(wcscat(wcscat(path, places[levels]), name)) !=
            INVALID_FILE_ATTRIBUTES)
            return path;
    }
    free(path);
    error_set(
        error,
        "the installation is incomplete: %ls is neither in ..\\lib\\weft from weft.exe nor beside it",
        name);
    return NULL;
}

void injection_make(struct session *session, const PROCESS_INFORMATION *child,
                    const wchar_t *library) {
    const char *program = session->options->argv[0];
    uint32_t obstacle = inject(child->hProcess, child->hThread, library);
    struct error line;
    if (obstacle == WIRE_LAUNCH_NO_PRELOAD)
        error_set_windows(&line, "%s runs without weft's DLL", program);
    else
        error_set(&line, "%s runs without weft's DLL: %s", program,
                  untraced_reason(program, obstacle));
    if (obstacle)
        session_say_and_note(session, line.message);
}
