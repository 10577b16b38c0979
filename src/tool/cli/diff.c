// weft diff: compares two traces, or two folders of repeated runs.
#include "reports/diff.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/frame_options.h"
#include "cli/input.h"
#include "cli/options.h"

#include <dirent.h>
#include <sys/stat.h>

enum { EXIT_REGRESSION = 3 };
#define USUAL_THRESHOLD 0.05
#define USUAL_LEAST_SHARE 0.001

struct request {
    struct diff_report diff;
    struct diff_options options;
    double fail_above; // negative if there is no gate
    enum format format;
    struct frame_options frames;
    struct runs sides[SIDES];
};

static bool option_kinds(const char *value, void *target, struct error *error) {
    char *copy = string_copy(value), *rest = copy;
    bool is_known = true;
    for (int kind;
         rest && (is_known = parse_choice(strsep(&rest, ","), diff_kind_names, &kind, error));)
        *(unsigned *)target |= 1u << kind;
    free(copy);
    return is_known;
}

static bool option_unit(const char *value, void *target, struct error *error) {
    int choice;
    if (!parse_choice(value, WORDS("run", "frame"), &choice, error))
        return false;
    *(enum diff_unit *)target = choice ? DIFF_PER_FRAME : DIFF_PER_RUN;
    return true;
}

static bool add_run(struct runs *runs, const char *path) {
    struct trace *trace = input_open(path);
    if (!trace)
        return false;
    ARRAY_PUSH(runs, trace);
    if (trace_row_count(trace, TRACE_LOSSES))
        input_warn("%s has losses, which its summary lists", path);
    if (!trace_is_finished(trace))
        input_warn("%s is incomplete", path);
    return true;
}

// FILE.old is a run of the time before.
static int is_current(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(path_ending(entry->d_name), OLD_ENDING) != 0;
}

static bool is_named_as_trace(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return dot && strcmp(dot, ".weft") == 0;
}

// A folder's runs are its *.weft files, or if there are none, all its files.
static bool open_side(struct runs *runs, const char *path) {
    struct dirent **entries;
    int count = path_is_dash(path) ? -1 : scandir(path, &entries, is_current, alphasort);
    if (count < 0)
        return add_run(runs, path);
    bool has_traces = false, is_open = true;
    for (int i = 0; i < count; i++)
        has_traces |= is_named_as_trace(entries[i]);
    for (int i = 0; i < count; i++) {
        char *file = string_format("%s/%s", path, entries[i]->d_name);
        struct stat status;
        if (has_traces ? is_named_as_trace(entries[i])
                       : stat(file, &status) == 0 && S_ISREG(status.st_mode))
            is_open = is_open && add_run(runs, file);
        free(file);
        free(entries[i]);
    }
    free(entries);
    if (is_open && !runs->count)
        text_say("the folder %s has no traces", path);
    return is_open && runs->count;
}

// A gate that compared nothing must not pass.
static bool check_coverage(const struct comparison *comparison, enum diff_unit unit) {
    bool has_rows = false;
    for (enum diff_kind kind = 0; kind < DIFF_KINDS; kind++) {
        const struct diff_table *table = &comparison->tables[kind];
        has_rows |= table->rows.count > 0;
        if (!table->is_compared && (table->runs_with[BEFORE] || table->runs_with[AFTER]))
            input_warn("'%s' is left out, since only %zu of %zu runs before and %zu of %zu "
                       "after have it",
                       diff_kind_names[kind], table->runs_with[BEFORE], comparison->runs[BEFORE],
                       table->runs_with[AFTER], comparison->runs[AFTER]);
    }
    const char *fault =
        !has_rows ? "these traces have nothing to compare, of the kinds that were asked for"
        : unit == DIFF_PER_FRAME && !comparison->is_per_frame
            ? "--per frame needs frames of one name in every run"
            : NULL;
    if (fault)
        text_say("%s", fault);
    return !fault;
}

// Whether the command itself, in the image that it ended as, was killed or gave an error.
static bool has_failed(const struct trace *trace) {
    const struct trace_process *command = trace_process(trace, 1);
    for (uint32_t id = 2;
         command->ending == TRACE_REPLACED && id <= trace_last_id(trace, TRACE_PROCESSES); id++)
        if (trace_process(trace, id)->pid == command->pid)
            command = trace_process(trace, id);
    return command->ending == TRACE_KILLED || (command->ending == TRACE_EXITED && command->status);
}

// A run that breaks off early looks faster.
static bool fails_only_after(const struct runs sides[SIDES]) {
    bool fails[SIDES] = {0};
    for (enum side side = 0; side < SIDES; side++)
        ARRAY_EACH (trace, &sides[side])
            fails[side] |= has_failed(*trace);
    return fails[AFTER] && !fails[BEFORE];
}

static bool has_incomplete_trace(const struct runs sides[SIDES]) {
    for (enum side side = 0; side < SIDES; side++)
        ARRAY_EACH (trace, &sides[side])
            if (!trace_is_finished(*trace))
                return true;
    return false;
}

static int compare(struct request *request) {
    if (request->fail_above >= 0 && has_incomplete_trace(request->sides)) {
        text_say("--fail-above cannot judge a trace that is cut short, since it looks faster");
        return EXIT_FAILURE;
    }
    struct comparison comparison = comparison_compute(request->sides, &request->options);
    int status = EXIT_FAILURE;
    if (check_coverage(&comparison, request->options.unit)) {
        request->diff.comparison = &comparison;
        request->diff.threshold = request->options.threshold;
        request->diff.report.out = document_open(request->format, "changes");
        report_diff(&request->diff);
        document_close(request->diff.report.out);
        request->diff.comparison = NULL;
        status =
            request->fail_above >= 0 && comparison.regressions ? EXIT_REGRESSION : EXIT_SUCCESS;
        if (fails_only_after(request->sides)) {
            text_say(
                "the command failed or crashed after, and not before: its figures may be of less work");
            status = request->fail_above >= 0 ? EXIT_REGRESSION : status;
        }
    }
    comparison_free(&comparison);
    return status;
}

static int run_request(struct request *request, char *const *paths, const struct words *ignored) {
    struct diff_options *options = &request->options;
    options->threshold = request->fail_above >= 0 ? request->fail_above : USUAL_THRESHOLD;
    options->kinds = options->kinds ? options->kinds : ~0u;
    options->ignored = ignored->items;
    options->ignored_count = ignored->count;
    bool is_open = true;
    for (enum side side = 0; side < SIDES; side++)
        is_open =
            is_open && open_side(&request->sides[side], request->diff.paths[side] = paths[side]);
    for (enum side side = 0; side < SIDES; side++)
        ARRAY_EACH (trace, &request->sides[side])
            frame_options_apply(&request->frames, *trace);
    int status = is_open ? compare(request) : EXIT_FAILURE;
    for (enum side side = 0; side < SIDES; side++) {
        ARRAY_EACH (trace, &request->sides[side])
            input_close(*trace);
        ARRAY_FREE(&request->sides[side]);
    }
    return status;
}

int command_diff(int argc, char **argv) {
    struct request request = {.fail_above = -1, .options.least_share = USUAL_LEAST_SHARE};
    struct words ignored = {0};
    const struct cli_option options[] = {
        {"fail-above", 0, "PERCENT", "exit with 3 if anything is that much worse", option_growth,
         &request.fail_above},
        {"only", 0, "KINDS",
         "of wall, frames, zones, calls, gpu, cpu, instructions, events, blocked, allocations",
         option_kinds, &request.options.kinds},
        {"ignore", 0, "NAME", "leave out this name or 'pattern*'; may be repeated", option_words,
         &ignored},
        {"min-share", 0, "PERCENT", "the smallest part of a run that is judged (0.1%)",
         option_percent, &request.options.least_share},
        {"per", 0, "run|frame", "what amounts are of (a frame if the runs differ in length)",
         option_unit, &request.options.unit},
        FRAME_OPTIONS(request.frames),
        {"top", 0, "N", "rows in each list, or 'all'", option_limit, &request.diff.report.top},
        {"format", 0, "FORMAT", "text (the default), json or csv", option_format, &request.format},
    };
    const struct syntax syntax = {
        .command = "diff",
        .usage = "BEFORE AFTER [OPTIONS]",
        .description = "Says what got slower, faster or more frequent. Each side is a trace, or a\n"
                       "folder of repeated runs, from which the noise is measured.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    if (options_parse(&syntax, argc, argv, &operands, &status))
        status = operands.count == SIDES ? run_request(&request, operands.words, &ignored)
                                         : usage_error(&syntax, "give two traces or folders");
    frame_options_release(&request.frames);
    ARRAY_FREE(&ignored);
    return status;
}
