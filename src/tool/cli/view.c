// weft view: serves the viewer until it is told to stop.
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/desktop.h"
#include "cli/input.h"
#include "cli/options.h"
#include "cli/serving.h"

#include <sys/stat.h>

static bool option_port(const char *value, void *target, struct error *error) {
    int64_t port;
    if (!parse_integer(value, 0, UINT16_MAX, &port, error))
        return false;
    *(uint16_t *)target = (uint16_t)port;
    return true;
}

static int serve(const struct server_options *options, bool opens_browser) {
    struct error error;
    intptr_t endings = desktop_catch_endings();
    struct server *server = server_has_page(&error) ? server_start(options, &error) : NULL;
    if (!server) {
        text_say("%s", error.message);
        return EXIT_FAILURE;
    }
    puts(server_url(server));
    fflush(stdout);
    text_say("serving %s; Ctrl-C stops", options->shown_path);
    if (opens_browser)
        serving_open_browser(server);
    desktop_wait(endings, -1, -1);
    server_halt(server);
    return EXIT_SUCCESS;
}

// The page reads it only later, and a wrong name should fail now.
static bool prepare_base(struct input *base, const char *path) {
    if (!input_prepare(base, path))
        return false;
    struct trace *trace = input_open(base->path);
    if (trace)
        input_close(trace);
    else
        input_release(base);
    return trace != NULL;
}

static int serve_file(const char *path, const struct time_range *range,
                      struct server_options options, bool opens_browser) {
    struct input input;
    if (!input_prepare_range(&input, path, range))
        return EXIT_FAILURE;
    options.path = input.path;
    options.shown_path = path;
    struct stat shown;
    if (input.scratch && stat(path, &shown) == 0 && S_ISREG(shown.st_mode))
        options.shown_bytes = (uint64_t)shown.st_size;
    int status = serve(&options, opens_browser);
    input_release(&input);
    return status;
}

static int compare_files(const char *path, const struct time_range *range,
                         struct server_options options, bool opens_browser) {
    struct input base;
    if (!prepare_base(&base, options.shown_base_path))
        return EXIT_FAILURE;
    options.base_path = base.path;
    int status = serve_file(path, range, options, opens_browser);
    input_release(&base);
    return status;
}

int command_view(int argc, char **argv) {
    struct server_options server = serving_defaults(NULL);
    struct words folders = {0};
    bool no_open = false;
    struct time_range range = {0};
    const struct cli_option options[] = {
        {"port", 0, "N", "the port to listen on (any that is free)", option_port, &server.port},
        {"no-open", 0, NULL, "only print the URL, and open no browser", option_flag, &no_open},
        {"from", 0, "TIME", "take only what follows, such as 1.5s, 14:05 or -10m", option_moment,
         &range.from},
        {"to", 0, "TIME", "take only what comes before", option_moment, &range.to},
        {"base", 0, "FILE", "an earlier run, against which the flame graph shows changes",
         option_text, &server.shown_base_path},
        {"source", 0, "DIR", "show source from here too, not only the working folder; may repeat",
         option_folder, &folders},
        {"sql-limit", 0, "TIME", "how long a query may run (10s)", option_duration,
         &server.sql_limit_ns},
        {"listen", 0, "ADDRESS", "the IPv4 address to listen on (127.0.0.1)", option_text,
         &server.address},
    };
    const struct syntax syntax = {
        .command = "view",
        .usage = "FILE [OPTIONS]",
        .description = "Serves a page for exploring the trace, and follows it while it is written.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    if (options_parse(&syntax, argc, argv, &operands, &status)) {
        ARRAY_PUSH(&folders, ".");
        ARRAY_PUSH(&folders, NULL);
        server.source_folders = folders.items;
        status = operands.count != 1 ? usage_error(&syntax, "give one trace file")
                 : server.shown_base_path
                     ? compare_files(operands.words[0], &range, server, !no_open)
                     : serve_file(operands.words[0], &range, server, !no_open);
    }
    ARRAY_FREE(&folders);
    return status;
}
