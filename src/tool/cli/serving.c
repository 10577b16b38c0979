#include "cli/serving.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/desktop.h"
#include "cli/options.h"
#include "os/os.h"
#include "record/code/code_reader.h"
#include "symbols/debuginfod.h"

#include <stdio.h>
#include <sys/stat.h>

bool option_folder(const char *value, void *target, struct error *error) {
    struct stat status;
    if (!option_paths(value, target, error))
        return false;
    if (stat(value, &status) != 0)
        return error_set_errno(error, "cannot open %s", value);
    return S_ISDIR(status.st_mode) || error_set(error, "%s is not a folder", value);
}

static bool is_in_time(void *deadline_ns, uint64_t bytes, uint64_t total) {
    (void)bytes, (void)total;
    return os_clock_ns() < *(const uint64_t *)deadline_ns;
}

static bool fetch_source(const char *build_id, const char *name, struct source_file *source) {
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", build_id);
    uint64_t deadline_ns = os_clock_ns() + 10 * NS_PER_S;
    char *path =
        debuginfod_fetch_source(&id, name, (struct fetch_watcher){is_in_time, &deadline_ns});
    struct error ignored;
    bool is_read = path && source_file_read_at(path, source, &ignored);
    source->modified_s = 0; // it is of the very build, however new the copy
    free(path);
    return is_read;
}

struct server_options serving_defaults(const char *path) {
    static const char *const working_folder[] = {".", NULL};
    return (struct server_options){.path = path,
                                   .shown_path = path,
                                   .address = "127.0.0.1",
                                   .source_folders = working_folder,
                                   .fetch_source = fetch_source,
                                   .code_reader = &local_code_reader,
                                   .sql_limit_ns = USUAL_SQL_LIMIT_NS};
}

void serving_open_browser(struct server *server) {
    const char *browser = getenv("BROWSER");
    browser = browser && *browser ? browser : NULL;
    if (!browser && !desktop_is_present())
        return;
    struct error error;
    char *url = server_issue_ticket(server);
    if (!desktop_open_url(browser, url, &error))
        text_say("%s; open the URL yourself", error.message);
    free(url);
}

bool serving_can_follow(const char *path, struct error *error) {
    return server_has_page(error) &&
           (!path_is_stream(path) ||
            error_set(error, "--view needs a regular file, and %s is none", path));
}

void serving_follow(const char *path, intptr_t recorder) {
    enum { RETRY_MS = 50 };
    // The file is empty until the recorder's first flush.
    for (struct file_facts facts; path_describe(path, &facts) && !facts.size;)
        if (desktop_wait(recorder, -1, RETRY_MS))
            return;
    struct server_options options = serving_defaults(path);
    struct error error;
    struct server *server = server_start(&options, &error);
    if (!server) {
        text_say("cannot start the viewer: %s", error.message);
        return;
    }
    text_say("viewing at %s", server_url(server));
    serving_open_browser(server);
    desktop_wait(recorder, -1, -1);
}
