// What needs libraries that weft.exe is built without. Its traces open in all of it on Linux.
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/remote.h"

const char commands_caveat[] =
    "weft.exe has record, report, why, diff, cut and merge. For the others, copy the trace to Linux.\n";

static int refuse(const char *what) {
    text_say("weft.exe has no %s: use weft on Linux, which opens the same traces", what);
    return EXIT_FAILURE;
}

#define ON_LINUX_ONLY(name)                                                                        \
    int command_##name(int argc, char **argv) {                                                    \
        (void)argc, (void)argv;                                                                    \
        return refuse("'" #name "'");                                                              \
    }

ON_LINUX_ONLY(annotate)
ON_LINUX_ONLY(doctor)
ON_LINUX_ONLY(export)
ON_LINUX_ONLY(import)
ON_LINUX_ONLY(query)
ON_LINUX_ONLY(symbolize)
ON_LINUX_ONLY(view)

bool input_import_to_scratch(struct input *input, const char *path, struct error *error) {
    (void)input;
    if (path_is_dash(path))
        return error_set(error, "weft.exe cannot read standard input: name a file");
    return error_set(error, "%s is not a weft trace, and only weft on Linux imports others", path);
}

bool input_join_to_scratch(struct input *input, const char *path, const char *trace_path,
                           const struct time_range *range, struct error *error) {
    (void)input, (void)range;
    return trace_path ? error_set(error, "only weft on Linux takes a time of day")
                      : error_set(error, "%s is a folder, which only weft on Linux reads", path);
}

bool live_view_prepare(struct live_view *view, const char *path) {
    (void)view, (void)path;
    refuse("--view");
    return false;
}

void live_view_release(struct live_view *view) {
    (void)view;
}

void live_view_linger(struct live_view *view) {
    (void)view;
}

int remote_record(const struct record_request *request, char *const *words,
                  struct live_view *view) {
    (void)request, (void)words, (void)view;
    refuse("--host");
    return EXIT_WEFT_FAILED;
}

int relay_run(int (*record)(int argc, char **argv, const struct relay_link *link)) {
    (void)record;
    return remote_record(NULL, NULL, NULL);
}
