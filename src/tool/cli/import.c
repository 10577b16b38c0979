// weft import: makes a trace from another tool's file.
#include "convert/import.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/input.h"
#include "output/nouns.h"
#include "trace/block.h"

static FILE *open_input(const char *path, struct error *error) {
    FILE *file = path_is_dash(path) ? stdin : file_read_as_stream(path);
    if (!file)
        error_set_errno(error, "cannot open %s", path);
    return file;
}

static void close_input(FILE *file) {
    if (file && file != stdin)
        fclose(file);
}

static bool import_file(FILE *file, const char *path, FILE *stream, const char *stream_name,
                        const struct import_options *options, struct import_result *result,
                        struct error *error) {
    struct trace_writer *writer = trace_writer_open(stream, stream_name);
    struct error ignored;
    bool is_read =
        trace_import(file, file == stdin ? "standard input" : path, writer, options, result, error);
    return trace_writer_close(writer, result->end_ns, is_read ? error : &ignored) && is_read;
}

// Writes a trace to `stream`, which it closes. "-" is standard input. Prints warnings.
static bool import_path(const char *path, FILE *stream, const char *stream_name,
                        const struct import_options *options, struct import_result *result,
                        struct error *error) {
    FILE *file = open_input(path, error);
    if (!file)
        fclose(stream);
    bool is_read = file && import_file(file, path, stream, stream_name, options, result, error);
    close_input(file);
    return is_read;
}

// A trace is read in any order, which a pipe does not allow.
static bool spool_trace(FILE *file, FILE *stream, struct error *error) {
    char buffer[64 << 10];
    for (size_t size; !ferror(stream) && (size = fread(buffer, 1, sizeof buffer, file));)
        fwrite(buffer, 1, size, stream);
    bool has_failed = ferror(file) || ferror(stream);
    return (fclose(stream) == 0 && !has_failed) ||
           error_set_errno(error, "cannot copy the trace to a temporary file");
}

// No format that can be imported starts with that byte.
static bool is_piped_trace(FILE *file, const char *path) {
    return (file == stdin || path_is_stream(path)) &&
           ungetc(getc(file), file) == (uint8_t)*FILE_MAGIC;
}

bool input_import_to_scratch(struct input *input, const char *path, struct error *error) {
    FILE *file = open_input(path, error);
    FILE *stream = file ? input_create_scratch(input, error) : NULL;
    const struct import_options options = {.warn = input_warn};
    struct import_result result;
    bool is_read =
        stream && (is_piped_trace(file, path) ? spool_trace(file, stream, error)
                                              : import_file(file, path, stream, "a temporary file",
                                                            &options, &result, error));
    close_input(file);
    return is_read;
}

struct request {
    const char *input, *output;
    struct import_options options;
    struct import_result result;
};

static bool write_trace(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    return import_path(request->input, stream, conversion_output_name(request->output),
                       &request->options, &request->result, error);
}

int command_import(int argc, char **argv) {
    struct request request = {.options.warn = input_warn};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the trace", option_text, &request.output},
        {"value", 0, "NAME", "of pprof: the sample type to read, such as alloc_space", option_text,
         &request.options.value},
        {"lines", 0, NULL, "of perf.data: have perf find source lines, which is slow", option_flag,
         &request.options.wants_lines},
    };
    const struct syntax syntax = {
        .command = "import",
        .usage = "FILE -o OUT [OPTIONS]",
        .description =
            "Makes a trace from Chrome JSON, a .cpuprofile, pprof, speedscope's format, folded\n"
            "stacks, the text of 'perf script', or perf.data, for which it runs perf. FILE may be\n"
            "in gzip or zstd, or - for standard input. The other commands read such files too,\n"
            "but have to import them each time.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!conversion_parse(&syntax, argc, argv, &request.input, &request.output, &status))
        return status;
    const struct import_result *result = &request.result;
    if ((status = conversion_run(request.output, PRODUCT_TRACE, write_trace, &request)) ==
        EXIT_SUCCESS)
        text_say("imported %s of %s to %s: %s, %s, %s", format_duration(result->end_ns).text,
                 result->format, conversion_output_name(request.output),
                 format_counted(result->zones, "zone").text,
                 format_counted(result->samples, "sample").text,
                 format_counted(result->other_events, "other event").text);
    return status;
}
