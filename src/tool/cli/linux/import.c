// weft import: makes a trace from another tool's file.
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/linux/importing.h"

struct request {
    const char *input, *output;
    struct import_result result;
};

static bool write_trace(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    return input_import(request->input, stream, conversion_output_name(request->output),
                        &request->result, error);
}

int command_import(int argc, char **argv) {
    struct request request = {0};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the trace", option_text, &request.output},
    };
    const struct syntax syntax = {
        .command = "import",
        .usage = "FILE -o OUT",
        .description =
            "Makes a trace from Chrome JSON, the text of 'perf script' or folded stacks, which\n"
            "may be in gzip or zstd. FILE may be - for standard input. The other commands read\n"
            "such files too, but have to import them each time.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!conversion_parse(&syntax, argc, argv, &request.input, &request.output, &status))
        return status;
    const struct import_result *result = &request.result;
    if ((status = conversion_run(request.output, PRODUCT_TRACE, write_trace, &request)) ==
        EXIT_SUCCESS)
        text_say("imported %s of %s to %s: %s zones, %s samples, %s other events",
                 format_duration(result->end_ns).text, result->format,
                 conversion_output_name(request.output), format_count(result->zones).text,
                 format_count(result->samples).text, format_count(result->other_events).text);
    return status;
}
