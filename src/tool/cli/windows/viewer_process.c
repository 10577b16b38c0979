#include "cli/viewer_process.h"

#include "base/command.h"
#include "base/text.h"
#include "base/windows/errors.h"
#include "base/windows/second_process.h"
#include "cli/desktop.h"
#include "cli/serving.h"
#include "os/host.h"

// The handles of the recorder and of `release` follow, and then the file.
#define COMMAND "weft-viewer %u %u "

static HANDLE release; // an event

bool viewer_process_start(intptr_t *link, const char *path, struct error *error) {
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE recorder = OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId());
    release = CreateEventW(&inheritable, TRUE, FALSE, NULL);
    char *quoted = command_of_arguments((char *[]){(char *)path, NULL});
    char *command = string_format(COMMAND "%s", (unsigned)HandleToULong(recorder),
                                  (unsigned)HandleToULong(release), quoted);
    *link = (intptr_t)second_process_start(command, (HANDLE[]){recorder, release}, 2, true);
    if (!*link)
        error_set_windows(error, "cannot start the viewer");
    // The program is to inherit neither.
    CloseHandle(recorder);
    SetHandleInformation(release, HANDLE_FLAG_INHERIT, 0);
    free(command);
    free(quoted);
    return *link;
}

void viewer_process_release(intptr_t link) {
    (void)link;
    SetEvent(release);
}

__attribute__((constructor)) static void serve_if_asked(void) {
    unsigned recorder, event;
    if (sscanf(GetCommandLineA(), COMMAND, &recorder, &event) != 2)
        return;
    int argc;
    char **argv;
    host_start(&argc, &argv);
    desktop_wait(recorder, event, -1);
    if (!desktop_wait(recorder, -1, 0))
        serving_follow(argv[argc - 1], recorder);
    ExitProcess(0);
}
