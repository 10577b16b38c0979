#include "cli/linux/importing.h"

#include "base/memory.h"
#include "base/new_file.h"
#include "cli/input.h"

#include <string.h>

bool input_import(const char *path, FILE *stream, const char *stream_name,
                  struct import_result *result, struct error *error) {
    bool is_piped = strcmp(path, "-") == 0;
    FILE *file = is_piped ? stdin : fopen(path, "rbe");
    if (!file) {
        error_set_errno(error, "cannot open %s", path);
        fclose(stream);
        return false;
    }
    struct trace_writer *writer = trace_writer_open(stream, stream_name);
    struct error ignored;
    bool is_read =
        trace_import(file, is_piped ? "standard input" : path, writer, input_warn, result, error);
    if (!is_piped)
        fclose(file);
    return trace_writer_close(writer, result->end_ns, is_read ? error : &ignored) && is_read;
}

bool input_import_to_scratch(struct input *input, const char *path, struct error *error) {
    if (!(input->scratch = scratch_file_open(error)))
        return false;
    input->path = descriptor_path(fileno(input->scratch));
    FILE *stream = fopen(input->path, "wbe");
    struct import_result result;
    return stream ? input_import(path, stream, "a temporary file", &result, error)
                  : error_set_errno(error, "cannot write a temporary file");
}
