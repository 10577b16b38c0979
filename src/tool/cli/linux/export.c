// weft export: writes a trace in another tool's format.
#include "convert/export.h"
#include "analysis/heap/heap_profile.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/input.h"

struct request {
    const char *input, *output, *pool;
    int format, profile;
    struct export_options options;
    struct trace *trace;
};

static bool option_export_format(const char *value, void *target, struct error *error) {
    static const char *const formats[] = {[EXPORT_PERFETTO] = "perfetto",
                                          [EXPORT_CHROME] = "chrome",
                                          [EXPORT_PPROF] = "pprof",
                                          [EXPORT_FOLDED] = "folded",
                                          NULL};
    return parse_choice(value, formats, target, error);
}

static bool option_profile(const char *value, void *target, struct error *error) {
    static const char *const kinds[] = {[PROFILE_CPU] = "cpu",
                                        [PROFILE_WAITS] = "waits",
                                        [PROFILE_HEAP] = "heap",
                                        [PROFILE_ZONES] = "zones",
                                        NULL};
    return parse_choice(value, kinds, target, error);
}

static const char *fault_of(const struct request *request) {
    if (request->format < 0)
        return "give --format perfetto, chrome, pprof or folded";
    if (export_is_timeline(request->format) &&
        (request->profile != PROFILE_USUAL || request->options.value))
        return "--profile and --value are for pprof and folded";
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

int command_export(int argc, char **argv) {
    struct request request = {.format = -1, .profile = PROFILE_USUAL, .options.notice = text_say};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write; - is standard output", option_text,
         &request.output},
        {"format", 0, "FORMAT", "perfetto, chrome, pprof or folded", option_export_format,
         &request.format},
        {"profile", 0, "KIND", "for the last two: cpu, waits, heap or zones (cpu, or else zones)",
         option_profile, &request.profile},
        {"value", 0, "NAME", "which of the profile's values to show, such as peak_space",
         option_text, &request.options.value},
        {"pool", 0, "NAME", "the pool of a heap profile (malloc)", option_text, &request.pool},
    };
    const struct syntax syntax = {
        .command = "export",
        .usage = "FILE --format FORMAT -o OUT [OPTIONS]",
        .description =
            "Writes a trace as a timeline (perfetto, chrome) or a profile (pprof, folded).",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!conversion_parse(&syntax, argc, argv, &request.input, &request.output, &status))
        return status;
    if (fault_of(&request))
        return usage_error(&syntax, "%s", fault_of(&request));
    if (!(request.trace = input_open(request.input)))
        return EXIT_FAILURE;
    bool is_file = !path_is_dash(request.output) && !path_is_stream(request.output);
    bool is_repeated = is_file && export_recognizes(request.output);
    status = conversion_run(request.output, is_repeated ? PRODUCT_EXPORT : PRODUCT_FIRST_EXPORT,
                            write_export, &request);
    input_close(request.trace);
    return status;
}
