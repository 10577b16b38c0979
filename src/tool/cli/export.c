// weft export: writes a trace in another tool's format, or as a page.
#include "convert/export.h"
#include "analysis/heap/heap_profile.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/export_page.h"
#include "cli/export_parquet.h"
#include "cli/frame_options.h"
#include "cli/input.h"
#include "cli/serving.h"

enum { EXPORT_HTML = EXPORT_FOLDED + 1, EXPORT_PARQUET };

struct request {
    struct frame_options frames;
    struct trace_choice choice;
    char *const *inputs;
    const char *output, *pool;
    int format, profile;
    struct export_options options;
    struct trace *trace;
    struct page_request page;
    bool with_source;
    struct words folders;
};

static bool option_export_format(const char *value, void *target, struct error *error) {
    static const char *const formats[] = {
        [EXPORT_PERFETTO] = "perfetto", [EXPORT_CHROME] = "chrome",
        [EXPORT_PPROF] = "pprof",       [EXPORT_FOLDED] = "folded",
        [EXPORT_HTML] = "html",         [EXPORT_FIREFOX] = "firefox",
        [EXPORT_PARQUET] = "parquet",   NULL};
    return parse_choice(value, formats, target, error);
}

static bool option_profile(const char *value, void *target, struct error *error) {
    static const char *const kinds[] = {
        [PROFILE_CPU] = "cpu",     [PROFILE_WAITS] = "waits",   [PROFILE_HEAP] = "heap",
        [PROFILE_ZONES] = "zones", [PROFILE_FAULTS] = "faults", NULL};
    return parse_choice(value, kinds, target, error);
}

static const char *fault_of_files(const struct request *request) {
    if (!*request->inputs || (request->inputs[1] && request->format != EXPORT_PARQUET))
        return *request->inputs
                   ? "give one file to read, or merge them first: only parquet takes several"
                   : "give one file to read";
    if (!request->output)
        return "give the file to write with -o";
    if (request->format == EXPORT_PARQUET && path_is_dash(request->output))
        return "parquet is written to a folder, not to standard output";
    return conversion_would_replace(*request->inputs, request->output)
               ? "the output would replace the input"
               : NULL;
}

static const char *fault_of(const struct request *request) {
    const struct time_range *range = &request->choice.range;
    if (fault_of_files(request))
        return fault_of_files(request);
    if (request->format < 0)
        return "give --format perfetto, chrome, firefox, pprof, folded, parquet or html";
    bool is_page = request->format == EXPORT_HTML,
         is_profile = request->format == EXPORT_PPROF || request->format == EXPORT_FOLDED;
    if (range->to.kind == MOMENT_OFFSET && range->from.kind <= MOMENT_OFFSET &&
        range->from.ns >= range->to.ns)
        return "--from must be earlier than --to";
    if (request->options.is_by_thread && request->format != EXPORT_FOLDED)
        return "--by-thread is for folded";
    if (!is_page && request->with_source)
        return "--with-source is for html";
    if (request->folders.count && !request->with_source)
        return "--source needs --with-source";
    if (!is_profile && (request->profile != PROFILE_USUAL || request->options.value))
        return "--profile and --value are for pprof and folded";
    if (!is_profile && request->format != EXPORT_FIREFOX &&
        frame_options_are_given(&request->frames))
        return "--frames, --fold-inlined, --hide and --focus are for pprof and folded, and firefox";
    return request->pool && request->profile != PROFILE_HEAP ? "--pool needs --profile heap" : NULL;
}

static bool find_pool(struct request *request, struct error *error) {
    return !request->pool ||
           (request->options.pool = heap_pool_named(request->trace, request->pool)) ||
           error_set(error, "no pool is named '%s' (the summary lists them)", request->pool);
}

static bool write_export(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    request->options.format = request->format;
    request->options.profile = request->profile;
    bool is_made =
        find_pool(request, error) && trace_export(request->trace, &request->options, stream, error);
    bool has_failed = ferror(stream);
    has_failed |= fclose(stream) != 0;
    return is_made && (!has_failed || error_set_errno(error, "cannot write %s",
                                                      conversion_output_name(request->output)));
}

static int export_page(struct request *request, enum product product) {
    ARRAY_PUSH(&request->folders, ".");
    ARRAY_PUSH(&request->folders, NULL);
    request->page.input = *request->inputs;
    request->page.choice = &request->choice;
    input_take_offsets(*request->inputs, &request->choice.range, &request->page.from_ns,
                       &request->page.to_ns);
    request->page.output = request->output;
    request->page.source_folders = request->with_source ? request->folders.items : NULL;
    return export_page_run(&request->page, product);
}

static bool open_choice(struct request *request) {
    struct input input;
    struct error error;
    if (!trace_choice_prepare(&input, *request->inputs, &request->choice))
        return false;
    if (!(request->trace = trace_open(input.path, &error)))
        text_say("%s", error.message);
    input_release(&input);
    return request->trace;
}

static int run_request(struct request *request) {
    if (request->format == EXPORT_PARQUET)
        return export_parquet_run(request->inputs, &request->choice, request->output);
    bool is_file = !path_is_dash(request->output) && !path_is_stream(request->output);
    enum product product =
        is_file && export_recognizes(request->output) ? PRODUCT_EXPORT : PRODUCT_FIRST_EXPORT;
    if (request->format == EXPORT_HTML)
        return export_page(request, product);
    if (!open_choice(request))
        return EXIT_FAILURE;
    if (!export_is_timeline(request->format) || request->format == EXPORT_FIREFOX)
        frame_options_apply(&request->frames, request->trace);
    int status = conversion_run(request->output, product, write_export, request);
    input_close(request->trace);
    return status;
}

int command_export(int argc, char **argv) {
    struct request request = {.format = -1,
                              .profile = PROFILE_USUAL,
                              .options.notice = text_say,
                              .page.to_ns = INT64_MAX};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write; - is standard output; for parquet a folder",
         option_text, &request.output},
        {"format", 0, "FORMAT", "perfetto, chrome, firefox, pprof, folded, parquet or html",
         option_export_format, &request.format},
        {"profile", 0, "KIND", "for pprof and folded: cpu, waits, heap, faults or zones",
         option_profile, &request.profile},
        {"value", 0, "NAME", "which of the profile's values to show, such as peak_space",
         option_text, &request.options.value},
        {"pool", 0, "NAME", "the pool of a heap profile (malloc)", option_text, &request.pool},
        FRAME_OPTIONS(request.frames),
        {"from", 0, "TIME", "the start of the range (0)", option_moment,
         &request.choice.range.from},
        {"to", 0, "TIME", "its end (that of the trace)", option_moment, &request.choice.range.to},
        {"thread", 0, "NAME", "only this name, tid or 'pattern*'; may be repeated", option_words,
         &request.choice.threads},
        {"process", 0, "NAME", "only this program, pid or 'pattern*'; may be repeated",
         option_words, &request.choice.processes},
        {"by-thread", 0, NULL, "for folded: start each stack with its process and thread",
         option_flag, &request.options.is_by_thread},
        {"with-source", 0, NULL, "for html: include the hottest source files", option_flag,
         &request.with_source},
        {"source", 0, "DIR", "take source from here too, not only the working folder; may repeat",
         option_folder, &request.folders},
    };
    const struct syntax syntax = {
        .command = "export",
        .usage = "FILE... --format FORMAT -o OUT [OPTIONS]",
        .description =
            "Writes a trace as a timeline (perfetto, chrome, firefox), a profile (pprof,\n"
            "folded), tables for DuckDB and Spark (parquet, which takes many traces),\n"
            "or with the viewer as one page that needs no server (html, up to 64 MiB of trace).",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    struct operands operands;
    if (options_parse(&syntax, argc, argv, &operands, &status)) {
        request.inputs = operands.words;
        status = fault_of(&request) ? usage_error(&syntax, "%s", fault_of(&request))
                                    : run_request(&request);
    }
    ARRAY_FREE(&request.choice.threads);
    ARRAY_FREE(&request.choice.processes);
    frame_options_release(&request.frames);
    ARRAY_FREE(&request.folders);
    return status;
}
