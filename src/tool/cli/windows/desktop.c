#include "cli/desktop.h"

#include "base/windows/errors.h"

#include <windows.h>

#include <shellapi.h>

bool desktop_is_present(void) {
    return true;
}

bool desktop_open_url(const char *browser, const char *url, struct error *error) {
    SHELLEXECUTEINFOA request = {.cbSize = sizeof request,
                                 .fMask = SEE_MASK_FLAG_NO_UI | SEE_MASK_NOASYNC,
                                 .lpFile = browser ? browser : url,
                                 .lpParameters = browser ? url : NULL,
                                 .nShow = SW_SHOWNORMAL};
    return ShellExecuteExA(&request) ||
           error_set_windows(error, "cannot run %s", browser ? browser : "a browser");
}

static HANDLE ending;

static BOOL WINAPI take_console_event(DWORD event) {
    (void)event;
    return SetEvent(ending);
}

intptr_t desktop_catch_endings(void) {
    ending = CreateEventW(NULL, TRUE, FALSE, NULL);
    SetConsoleCtrlHandler(take_console_event, TRUE);
    return (intptr_t)ending;
}

bool desktop_wait(intptr_t first, intptr_t second, int timeout_ms) {
    return WaitForMultipleObjects(second == -1 ? 1 : 2, (HANDLE[]){(HANDLE)first, (HANDLE)second},
                                  FALSE, (DWORD)timeout_ms) != WAIT_TIMEOUT;
}
