// weft record: runs a session, and tells the user how it goes.
#include "analysis/shortfalls.h"
#include "base/command.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/status_line.h"
#include "os/host.h"
#include "output/nouns.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// What shows the recording's progress.
struct displays {
    struct status_line status_line;
    struct live_view view;
    // Under --host, on the other side.
    const char *local_output;
    int started; // or 0, once the relay has been told
    bool is_attached;
};

static void tell_relay(struct displays *displays) {
    if (displays->started &&
        write(displays->started, &(char){displays->is_attached ? RELAY_ATTACHED : RELAY_LAUNCHED},
              1) == 1)
        displays->started = 0;
}

static void show_notice(void *context, const char *line) {
    (void)context;
    text_say("%s", line);
}

static void show_progress(void *context, const struct session_progress *progress) {
    struct displays *displays = context;
    struct status_line *status_line = &displays->status_line;
    live_view_release(&displays->view);
    tell_relay(displays);
    if (!progress) {
        status_line_hide(status_line);
        return;
    }
    char *text = string_format(
        "weft: recording, %s: %s, %s, %s%s", format_duration(progress->elapsed_ns).text,
        format_counted(progress->zones, "zone").text,
        format_counted(progress->samples, "sample").text, format_size(progress->bytes).text,
        progress->has_losses ? ", with losses" : "");
    status_line_show(status_line, text);
    free(text);
}

static void list_item(struct bytes *list, const char *item) {
    bytes_put_text(list, list->count ? ", " : "");
    bytes_put_text(list, item);
}

static void list_count(struct bytes *list, uint64_t count, const char *noun) {
    list_item(list, format_counted(count, noun).text);
}

static void say_losses(const char *path) {
    struct stat status;
    struct error error;
    struct trace *trace =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? trace_open(path, &error) : NULL;
    if (!trace) {
        text_say("some events were lost: the summary lists them");
        return;
    }
    struct loss_totals totals = loss_totals_compute(trace);
    struct bytes list = {0};
    ARRAY_EACH (loss, &totals.kinds) {
        char *item = string_format("%s %s", format_count(loss->count).text, loss->kind);
        list_item(&list, item);
        free(item);
    }
    text_say("lost or mended: %.*s", (int)list.count, (const char *)list.items);
    ARRAY_FREE(&list);
    loss_totals_free(&totals);
    trace_close(trace);
}

static void say_result(const struct session_options *options, const struct session_result *result,
                       const char *local_output) {
    const char *path = local_output ? local_output : result->path ? result->path : options->output;
    const struct session_progress *totals = &result->totals;
    struct bytes list = {0};
    list_count(&list, totals->zones, "zone");
    list_count(&list, totals->samples, "sample");
    if (totals->allocations)
        list_count(&list, totals->allocations, "allocation");
    if (totals->calls)
        list_count(&list, totals->calls, "call");
    list_count(&list, result->tasks.threads - result->tasks.fibers - result->tasks.execs, "thread");
    if (result->tasks.fibers)
        list_count(&list, result->tasks.fibers, "fiber");
    list_count(&list, result->tasks.processes - result->tasks.execs, "process");
    if (options->flight.every_ns)
        text_say("recorded %s to the folder %s: %.*s", format_duration(totals->elapsed_ns).text,
                 path, (int)list.count, (const char *)list.items);
    else if (options->flight.bytes && result->path)
        text_say("watched %s: %.*s", format_duration(totals->elapsed_ns).text, (int)list.count,
                 (const char *)list.items);
    else
        text_say("recorded %s to %s (%s): %.*s", format_duration(totals->elapsed_ns).text, path,
                 format_size(totals->bytes).text, (int)list.count, (const char *)list.items);
    if (result->tasks.untraced)
        text_say("the runtime could not enter %s of the processes: the summary says why",
                 format_count(result->tasks.untraced).text);
    if (result->stalled_ns > max_i64(totals->elapsed_ns / 100, NS_PER_MS))
        text_say(
            "threads waited %s for the recorder: for true times record less, or raise --buffer",
            format_duration(result->stalled_ns).text);
    if (totals->has_losses)
        say_losses(local_output ? options->output : path);
    else if (!result->has_gaps && result->tasks.blind_spots)
        text_say("some allocations went unseen: `weft report heap %s` says why", path);
    else if (!result->has_gaps)
        text_say("nothing was lost");
    char *next = command_of_arguments((char *[]){"weft", "report", (char *)path, NULL});
    text_say("next: %s", next);
    free(next);
    ARRAY_FREE(&list);
}

static int record(const struct session_options *options, struct displays *displays) {
    struct session_result result;
    struct error error;
    bool is_whole = session_run(options, &result, &error);
    status_line_hide(&displays->status_line);
    if (result.has_run)
        tell_relay(displays);
    if (is_whole)
        say_result(options, &result, displays->local_output);
    free(result.path);
    if (!is_whole) {
        text_say("%s%s", error.message, result.is_cut_short ? "; the trace is cut short" : "");
        return !result.exec_failure            ? EXIT_WEFT_FAILED
               : result.exec_failure == ENOENT ? EXIT_NOT_FOUND
                                               : EXIT_CANNOT_RUN;
    }
    live_view_linger(&displays->view);
    if (result.was_interrupted)
        host_end_as_interrupted();
    return result.exit_status;
}

// `link` is NULL unless this is the other side of --host.
static int parse_and_record(int argc, char **argv, const struct relay_link *link) {
    struct record_request request;
    struct displays displays = {0};
    char **words = memcpy(memory_zeroed((size_t)argc + 1, sizeof *words), argv,
                          (size_t)argc * sizeof *words); // parsing moves them
    int status;
    if (record_request_parse(&request, argc, argv, &status)) {
        struct session_options *session = &request.session;
        session->observer = (struct session_observer){show_notice, show_progress, &displays};
        if (link) {
            displays = (struct displays){.local_output = session->output,
                                         .started = link->started,
                                         .is_attached = attach_request_is_made(&session->attach)};
            session->output = link->output;
        }
        if (request.wants_view && !link && !live_view_prepare(&displays.view, session->output))
            status = EXIT_WEFT_FAILED;
        else
            status = request.host && !link ? remote_record(&request, words, &displays.view)
                                           : record(session, &displays);
    }
    record_request_release(&request);
    free(words);
    return status;
}

int command_record(int argc, char **argv) {
    memory_set_failure_status(EXIT_WEFT_FAILED);
    return argc == 2 && strcmp(argv[1], RELAY_OPTION) == 0 ? relay_run(parse_and_record)
                                                           : parse_and_record(argc, argv, NULL);
}
