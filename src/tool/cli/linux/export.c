// weft export: writes a trace in another tool's format, or as a page.
#include "convert/export.h"
#include "analysis/heap/heap_profile.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/frame_options.h"
#include "cli/input.h"
#include "cli/linux/export_page.h"
#include "cli/linux/serving.h"

enum { EXPORT_HTML = EXPORT_FOLDED + 1 };

struct request {
    struct frame_options frames;
    const char *input, *output, *pool;
    int format, profile;
    struct export_options options;
    struct trace *trace;
    struct page_request page;
    bool with_source;
    struct words folders;
};

static bool option_export_format(const char *value, void *target, struct error *error) {
    static const char *const formats[] = {
        [EXPORT_PERFETTO] = "perfetto", [EXPORT_CHROME] = "chrome", [EXPORT_PPROF] = "pprof",
        [EXPORT_FOLDED] = "folded",     [EXPORT_HTML] = "html",     NULL};
    return parse_choice(value, formats, target, error);
}

static bool option_profile(const char *value, void *target, struct error *error) {
    static const char *const kinds[] = {
        [PROFILE_CPU] = "cpu",     [PROFILE_WAITS] = "waits",   [PROFILE_HEAP] = "heap",
        [PROFILE_ZONES] = "zones", [PROFILE_FAULTS] = "faults", NULL};
    return parse_choice(value, kinds, target, error);
}

static const char *fault_of(const struct request *request) {
    if (request->format < 0)
        return "give --format perfetto, chrome, pprof, folded or html";
    bool is_page = request->format == EXPORT_HTML;
    if (!is_page && (request->page.from_ns || request->page.to_ns != INT64_MAX))
        return "--from and --to are for html: for the others, run weft cut first";
    if (request->page.from_ns >= request->page.to_ns)
        return "--from must be earlier than --to";
    if (!is_page && request->with_source)
        return "--with-source is for html";
    if (request->folders.count && !request->with_source)
        return "--source needs --with-source";
    if ((is_page || export_is_timeline(request->format)) &&
        (request->profile != PROFILE_USUAL || request->options.value))
        return "--profile and --value are for pprof and folded";
    if ((is_page || export_is_timeline(request->format)) &&
        frame_options_are_given(&request->frames))
        return "--frames, --fold-inlined, --hide and --focus are for pprof and folded";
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
    request->page.input = request->input;
    request->page.output = request->output;
    request->page.source_folders = request->with_source ? request->folders.items : NULL;
    return export_page_run(&request->page, product);
}

static int run_request(struct request *request) {
    bool is_file = !path_is_dash(request->output) && !path_is_stream(request->output);
    enum product product =
        is_file && export_recognizes(request->output) ? PRODUCT_EXPORT : PRODUCT_FIRST_EXPORT;
    if (request->format == EXPORT_HTML)
        return export_page(request, product);
    if (!(request->trace = input_open(request->input)))
        return EXIT_FAILURE;
    if (!export_is_timeline(request->format))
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
        {"output", 'o', "FILE", "where to write; - is standard output", option_text,
         &request.output},
        {"format", 0, "FORMAT", "perfetto, chrome, pprof, folded or html", option_export_format,
         &request.format},
        {"profile", 0, "KIND", "for pprof and folded: cpu, waits, heap, faults or zones",
         option_profile, &request.profile},
        {"value", 0, "NAME", "which of the profile's values to show, such as peak_space",
         option_text, &request.options.value},
        {"pool", 0, "NAME", "the pool of a heap profile (malloc)", option_text, &request.pool},
        FRAME_OPTIONS(request.frames),
        {"from", 0, "TIME", "for html: the start of the range (0)", option_duration,
         &request.page.from_ns},
        {"to", 0, "TIME", "its end (that of the trace)", option_duration, &request.page.to_ns},
        {"with-source", 0, NULL, "for html: include the hottest source files", option_flag,
         &request.with_source},
        {"source", 0, "DIR", "take source from here too, not only the working folder; may repeat",
         option_folder, &request.folders},
    };
    const struct syntax syntax = {
        .command = "export",
        .usage = "FILE --format FORMAT -o OUT [OPTIONS]",
        .description =
            "Writes a trace as a timeline (perfetto, chrome) or a profile (pprof, folded),\n"
            "or with the viewer as one page that needs no server (html, up to 64 MiB of trace).",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (conversion_parse(&syntax, argc, argv, &request.input, &request.output, &status))
        status = fault_of(&request) ? usage_error(&syntax, "%s", fault_of(&request))
                                    : run_request(&request);
    frame_options_release(&request.frames);
    ARRAY_FREE(&request.folders);
    return status;
}
