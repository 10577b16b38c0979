#include "cli/linux/importing.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/scratch_file.h"
#include "cli/input.h"
#include "trace/block.h"

static FILE *open_input(const char *path, struct error *error) {
    FILE *file = path_is_dash(path) ? stdin : fopen(path, "rbe");
    if (!file)
        error_set_errno(error, "cannot open %s", path);
    return file;
}

static void close_input(FILE *file) {
    if (file && file != stdin)
        fclose(file);
}

static bool import_file(FILE *file, const char *path, FILE *stream, const char *stream_name,
                        struct import_result *result, struct error *error) {
    struct trace_writer *writer = trace_writer_open(stream, stream_name);
    struct error ignored;
    bool is_read = trace_import(file, file == stdin ? "standard input" : path, writer, input_warn,
                                result, error);
    return trace_writer_close(writer, result->end_ns, is_read ? error : &ignored) && is_read;
}

bool input_import(const char *path, FILE *stream, const char *stream_name,
                  struct import_result *result, struct error *error) {
    FILE *file = open_input(path, error);
    if (!file)
        fclose(stream);
    bool is_read = file && import_file(file, path, stream, stream_name, result, error);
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
    bool is_read = false;
    if (file && (input->scratch = scratch_file_open(error))) {
        input->path = descriptor_path(fileno(input->scratch));
        FILE *stream = fopen(input->path, "wbe");
        struct import_result result;
        is_read = !stream ? error_set_errno(error, "cannot write a temporary file")
                  : is_piped_trace(file, path)
                      ? spool_trace(file, stream, error)
                      : import_file(file, path, stream, "a temporary file", &result, error);
    }
    close_input(file);
    return is_read;
}
