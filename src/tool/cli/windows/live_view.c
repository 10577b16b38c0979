#include "cli/live_view.h"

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

static bool start_viewer(struct live_view *view, const char *path, struct error *error) {
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE recorder = OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId());
    release = CreateEventW(&inheritable, TRUE, FALSE, NULL);
    char *quoted = command_of_arguments((char *[]){(char *)path, NULL});
    char *command = string_format(COMMAND "%s", (unsigned)HandleToULong(recorder),
                                  (unsigned)HandleToULong(release), quoted);
    view->link = (intptr_t)second_process_start(command, (HANDLE[]){recorder, release}, 2, true);
    if (!view->link)
        error_set_windows(error, "cannot start the viewer");
    // The program is to inherit neither.
    CloseHandle(recorder);
    SetHandleInformation(release, HANDLE_FLAG_INHERIT, 0);
    free(command);
    free(quoted);
    return view->link;
}

bool live_view_prepare(struct live_view *view, const char *path) {
    struct error error;
    if (serving_can_follow(path, &error) && start_viewer(view, path, &error))
        return true;
    text_say("%s", error.message);
    return false;
}

void live_view_release(struct live_view *view) {
    if (view->link && !view->is_released)
        SetEvent(release);
    view->is_released = true;
}

void live_view_linger(struct live_view *view) {
    if (!view->link)
        return;
    intptr_t endings = desktop_catch_endings();
    live_view_release(view);
    text_say("the viewer goes on; Ctrl-C stops it");
    desktop_wait(endings, view->link, -1);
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
