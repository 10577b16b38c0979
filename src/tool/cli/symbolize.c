// weft symbolize: adds names, lines and inlined calls to a trace.
#include "symbolize/symbolize.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/input.h"
#include "os/host.h"
#include "output/nouns.h"
#include "trace/amendment.h"

#include <unistd.h>

struct request {
    const char *input, *output;
    struct words folders;
    struct trace *trace;
    struct held_blocks blocks;
    uint32_t improved_modules;
};

static char *describe_outcome(const struct module_report *report) {
    switch (report->outcome) {
    case OUTCOME_IMPROVED:
        return string_format(
            "added %s and %s from %s",
            format_counted(report->after.named - report->before.named, "name").text,
            format_counted(report->after.with_lines - report->before.with_lines, "line").text,
            report->file);
    case OUTCOME_NOTHING_NEW:
        return string_format("%s knows no more", report->file);
    case OUTCOME_OTHER_BUILD:
        return string_format("%s is of another build", report->file);
    case OUTCOME_NOT_FOUND:
        return string_format("found no file of this build%s%s",
                             report->module->build_id[0] ? ", " : "", report->module->build_id);
    case OUTCOME_UNKNOWN_BUILD:
        return string_copy("the trace does not say which build this was");
    case OUTCOME_FILE_OFFSETS:
        return string_format("its file was unreadable when it ran, and %s cannot tell what the "
                             "recorded offsets mean",
                             report->file);
    case OUTCOME_COMPLETE:
        break;
    }
    return string_copy("nothing was missing");
}

static void print_report(void *context, const struct module_report *report) {
    struct request *request = context;
    request->improved_modules += report->outcome == OUTCOME_IMPROVED;
    char *outcome = describe_outcome(report);
    text_say("%s: %s (%s: %s with a name, %s with a line)", report->module->path, outcome,
             format_counted(report->locations, "address").text,
             format_count(report->after.named).text, format_count(report->after.with_lines).text);
    free(outcome);
}

static bool write_copy(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    bool is_whole =
        trace_copy_amended(request->trace, &request->blocks, stream, request->output, error);
    if (fclose(stream) != 0 && is_whole)
        is_whole = error_set_errno(error, "cannot write %s", request->output);
    return is_whole;
}

static int amend(struct request *request, struct candidates *candidates) {
    struct trace_writer *writer = trace_writer_open(NULL, request->input);
    trace_symbolize(request->trace, candidates, writer, print_report, request);
    trace_writer_close_into(writer, &request->blocks);
    if (!request->improved_modules && !request->output) {
        text_say("nothing to add: %s is unchanged", request->input);
        return EXIT_SUCCESS;
    }
    enum product product = request->output ? PRODUCT_TRACE : PRODUCT_AMENDMENT;
    if (!request->output)
        request->output = request->input;
    int status = conversion_run(request->output, product, write_copy, request);
    if (status == EXIT_SUCCESS)
        text_say("wrote %s", conversion_output_name(request->output));
    return status;
}

static int run_request(struct request *request) {
    struct error error;
    struct candidates candidates = {0};
    request->trace = path_is_dash(request->input) ? input_open(request->input)
                                                  : trace_open(request->input, &error);
    if (!request->trace && path_is_dash(request->input))
        return EXIT_FAILURE;
    bool is_ready = request->trace != NULL;
    ARRAY_EACH (folder, &request->folders)
        is_ready = is_ready && candidates_add_folder(&candidates, *folder, &error);
    if (!is_ready)
        text_say("%s", error.message);
    int status = is_ready ? amend(request, &candidates) : EXIT_FAILURE;
    held_blocks_free(&request->blocks);
    candidates_free(&candidates);
    if (request->trace)
        input_close(request->trace);
    return status;
}

// A recorder holds this lock. It would go on writing to a file that has lost its name.
static int run_locked(struct request *request) {
    if (!request->output && path_is_being_written(request->input)) {
        text_say("%s is still being written: wait, or write a copy with -o", request->input);
        return EXIT_FAILURE;
    }
    int lock = request->output ? -1 : file_open_to_read(request->input);
    if (lock >= 0)
        file_mark_as_being_written(lock);
    int status = run_request(request);
    if (lock >= 0)
        close(lock);
    return status;
}

static const char *fault_of(struct request *request) {
    if (!request->output)
        return path_is_dash(request->input)
                   ? "standard input cannot be amended: write a copy with -o"
                   : NULL;
    if (!conversion_would_replace(request->input, request->output))
        return NULL;
    if (!host_is_same_file(request->input, request->output))
        return "the output would replace the input";
    request->input = request->output;
    request->output = NULL;
    return NULL;
}

int command_symbolize(int argc, char **argv) {
    struct request request = {0};
    const struct cli_option options[] = {
        {"symbols", 0, "DIR", "also look in this folder and below it; may be repeated",
         option_paths, &request.folders},
        {"output", 'o', "FILE", "write a copy, and leave the trace as it is", option_text,
         &request.output},
    };
    const struct syntax syntax = {
        .command = "symbolize",
        .usage = "FILE [--symbols DIR]",
        .description =
            "Adds names, lines and inlined calls to a trace, from the symbols and the DWARF of\n"
            "Linux and Windows files. It uses only files of the very build that ran.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    struct operands operands;
    if (options_parse(&syntax, argc, argv, &operands, &status)) {
        request.input = operands.words[0];
        const char *fault = operands.count == 1 ? fault_of(&request) : "give one trace";
        status = fault ? usage_error(&syntax, "%s", fault) : run_locked(&request);
    }
    ARRAY_FREE(&request.folders);
    return status;
}
