// The commands and options that are about Linux alone.
#include "base/text.h"
#include "cli/commands.h"
#include "cli/offers.h"
#include "cli/remote.h"
#include "patterns/glob.h"

#include <string.h>

bool system_offers(const char *command, const char *option) {
    static const char lacked[] = "all cgroup counters every frame-at host host-weft ignore-seccomp "
                                 "keep memory probe sample-event unit vulkan";
    return option ? strcmp(command, "record") != 0 || !glob_list_matches(lacked, option)
                  : strcmp(command, "doctor") != 0;
}

int command_doctor(int argc, char **argv) {
    (void)argc, (void)argv;
    text_say("weft.exe has no doctor, which checks Linux's settings: only --etw needs any here, an "
             "elevated prompt");
    return EXIT_FAILURE;
}

int remote_record(const struct record_request *request, char *const *words,
                  struct live_view *view) {
    (void)request, (void)words, (void)view;
    text_say("weft.exe has no --host: record there, and copy the trace");
    return EXIT_WEFT_FAILED;
}

int relay_run(int (*record)(int argc, char **argv, const struct relay_link *link)) {
    (void)record;
    return remote_record(NULL, NULL, NULL);
}
